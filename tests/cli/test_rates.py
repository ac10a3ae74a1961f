import numpy as np
import pytest

from portico.cli.rates import Trial, rates, trade_off
from portico.vision.naming.decision import Candidate, Decision


def trial(truth, nearest, score, identified=None):
    name, reason = (nearest, None) if score >= 4 else (None, "no_match")
    return Trial(truth, Decision(name, reason, score, 4, 2, (Candidate(nearest, score, 4),)), identified)


TRIALS = [
    trial("ada", "ada", 7),
    trial("ada", "ada", 3.5),
    trial("ada", "bo", 5),
    Trial("ada", Decision(None, "no_face")),
    trial(None, "ada", 4.5),
    trial(None, "ada", 2),
]


def test_each_trial_is_named_missed_or_wrong():
    counts = {rate.figure: (rate.count, rate.of) for rate in rates(TRIALS)}
    assert counts == {"named": (1, 4), "missed": (2, 4), "wrong": (1, 4), "strangers_named": (1, 2)}


def test_a_wrong_name_counts_even_if_it_was_taken_back():
    assert [rate.count for rate in rates([trial("ada", "ada", 7, identified="bo")])] == [0, 0, 1]


def test_no_false_name_in_a_hundred_proves_only_that_the_rate_is_under_four_percent():
    (rate,) = rates([trial(None, "ada", 1)] * 100)
    assert (rate.low, rate.high) == pytest.approx((0, 1 - 0.025**0.01), abs=1e-5)


def test_a_higher_threshold_trades_false_names_for_misses():
    false_names, misses = trade_off(TRIALS, np.array([-3, -1, 0, 1, 4]))
    assert false_names.tolist() == [1, 0.5, 0.5, 0, 0]
    assert misses.tolist() == [0.5, 0.5, 0.75, 0.75, 1]
