"""The one scale that scores are given on: standard deviations above an impostor's score."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from portico.vision.geometry import Floats
from portico.vision.parts import Part

# Beside a passage's own scores against the gallery, the calibration counts as this many people.
# They define the score, in which operators have stored thresholds, so they are not fitted again.
MEAN_WEIGHT, _SPREAD_WEIGHT = 10, 100
_OUTLYING = 5  # spreads; further out is the same person enrolled twice, who must not skew the scale


@dataclass(frozen=True, slots=True)
class Scale:
    """The distribution of raw scores between different people."""

    mean: float
    spread: float
    skew: float

    @classmethod
    def of(cls, scores: Floats) -> Self:
        mean, spread = float(scores.mean()), max(float(scores.std()), 1e-9)
        standard = np.clip((scores - mean) / spread, -_OUTLYING, _OUTLYING)
        return cls(mean, spread, float(np.mean(standard**3)))

    def blend(self, other: "Scale", share: float) -> "Scale":
        """`share` of the way to `other`."""
        return Scale(
            self.mean + share * (other.mean - self.mean),
            self.spread + share * (other.spread - self.spread),
            self.skew + share * (other.skew - self.skew),
        )

    def adapted(self, others: Floats, people: int) -> "Scale":
        """The scale of one passage, given its raw scores against `people` whom it is not."""
        if people == 0:
            return self
        mean = np.average([self.mean, others.mean()], weights=[MEAN_WEIGHT, people])
        variance = np.average(
            [self.spread**2, np.mean((others - mean) ** 2)], weights=[_SPREAD_WEIGHT, people]
        )
        return Scale(float(mean), float(np.sqrt(variance)), self.skew)

    def standardised(self, raw: Floats) -> Floats:
        return (raw - self.mean) / self.spread


@dataclass(frozen=True, slots=True)
class Calibration:
    """Statistics only: nothing here describes a face."""

    scales: dict[Part, Scale]
