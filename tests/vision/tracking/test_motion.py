import numpy as np
import pytest

from portico.vision.face import LANDMARKS, Location
from portico.vision.tracking.motion import Motion

ERROR = 0.06


def walker(seed):
    """Where a pinhole camera sees somebody who walks straight, at each time."""
    random = np.random.default_rng(seed)
    start, velocity = random.uniform(-1, 1, 4).view(complex) * [200, 60]
    speed, middle = random.uniform(-0.4, 0.4), random.uniform(0, 3000, 2).view(complex)[0]
    shape = LANDMARKS - Location(LANDMARKS).centre
    return lambda at: Location(middle + (start + velocity * at + shape) / (2 + speed * at))


def followed(seen_at, rate):
    motion = Motion.start(seen_at(0), ERROR, 0)
    for at in np.arange(1, 2 * rate + 1) / rate:
        motion = motion.corrected(seen_at(at), ERROR, at)
    return motion


@pytest.mark.parametrize("rate", [2, 6, 30])
@pytest.mark.parametrize("seed", range(8))
def test_a_straight_walk_is_predicted_through_a_gap_at_any_frame_rate(seed, rate):
    seen_at = walker(seed)
    assert seen_at(2.8).distance(followed(seen_at, rate).predict(2.8)) < 0.1


@pytest.mark.parametrize("seed", range(8))
def test_the_walker_costs_less_than_somebody_behind_or_taller(seed):
    seen_at = walker(seed)
    motion, there = followed(seen_at, 6), seen_at(2.3)
    behind = Location(there.centre + 0.7 * (there.landmarks - there.centre))
    taller = Location(there.landmarks - 1.5j * there.unit)
    own, *others = (motion.cost(location, ERROR, 2.3) for location in (there, behind, taller))
    assert own + 3 < min(others)


@pytest.mark.parametrize("seed", range(8))
def test_a_change_of_resolution_changes_no_cost(seed):
    motion, found, scale = followed(walker(seed), 6), walker(seed)(2.9), 0.4 + seed / 3
    rescaled = motion.rescaled(scale, scale).cost(found.rescaled(scale, scale), ERROR, 2.5)
    assert rescaled == pytest.approx(motion.cost(found, ERROR, 2.5))


def test_a_doubtful_frame_bends_the_prediction_less_than_a_sure_one():
    seen_at = walker(0)
    motion, shrunk = followed(seen_at, 6), Location(seen_at(2.2).landmarks * 0.7)
    sure, doubtful = (motion.corrected(shrunk, error, 2.2).predict(2.5).unit for error in (0.05, 0.3))
    assert abs(doubtful - seen_at(2.5).unit) < abs(sure - seen_at(2.5).unit) / 2
