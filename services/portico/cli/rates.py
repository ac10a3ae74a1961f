"""How often decisions are right, where the truth is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from portico.vision.geometry import Floats
from portico.vision.naming.decision import Decision


@dataclass(frozen=True, slots=True)
class Trial:
    """One photo or passage."""

    person_id: str | None  # who it really is; None for a stranger
    decision: Decision
    identified: str | None = None  # the name given early, which counts even if it was taken back

    @property
    def wrong(self) -> bool:
        return bool({self.decision.person_id, self.identified} - {None, self.person_id})

    @property
    def named(self) -> bool:
        return self.decision.person_id is not None and not self.wrong


@dataclass(frozen=True, slots=True)
class Rate:
    figure: str
    count: int
    of: int
    low: float  # with `high`, the exact 95% confidence interval (Clopper and Pearson)
    high: float


def rates(trials: Sequence[Trial]) -> list[Rate]:
    """Figures about the enrolled, and about strangers, as far as there were any."""
    enrolled = [trial for trial in trials if trial.person_id]
    outcomes = {
        "named": [trial.named for trial in enrolled],
        "missed": [not (trial.named or trial.wrong) for trial in enrolled],
        "wrong": [trial.wrong for trial in enrolled],
        "strangers_named": [trial.wrong for trial in trials if not trial.person_id],
    }
    return [_rate(figure, sum(each), len(each)) for figure, each in outcomes.items() if each]


def _rate(figure: str, count: int, of: int) -> Rate:
    from scipy.stats import binomtest  # of the `evaluate` extra

    low, high = binomtest(count, of).proportion_ci()
    return Rate(figure, count, of, round(float(low), 5), round(float(high), 5))


def trade_off(trials: Sequence[Trial], shifts: Floats) -> tuple[Floats, Floats]:
    """The shares of strangers named and of the enrolled not named, were the threshold moved by each shift."""
    strangers = [_lead(trial) for trial in trials if not trial.person_id]
    enrolled = [_lead(trial) for trial in trials if trial.person_id]
    return _share_reaching(strangers, shifts), 1 - _share_reaching(enrolled, shifts)


def _lead(trial: Trial) -> float:
    """How far above the threshold it scores; for somebody enrolled, under their own name."""
    decision = trial.decision
    if decision.score is None or decision.threshold is None:
        return -np.inf
    if trial.person_id not in (None, decision.candidates[0].person_id):
        return -np.inf
    if decision.reason and decision.score >= decision.threshold:  # refused on other grounds
        return -np.inf
    return decision.score - decision.threshold


def _share_reaching(leads: list[float], shifts: Floats) -> Floats:
    shares: Floats = 1 - np.searchsorted(sorted(leads), shifts) / len(leads)
    return shares
