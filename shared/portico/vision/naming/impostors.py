"""How high an impostor scores against each template: a linear regression with random coefficients.

    score = covariates · coefficients + noise

The coefficients differ from face to face, around a fitted prior. A face's scores against the other
templates update them, by Bayes' rule. A threshold is a quantile of the predictive distribution.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist

import msgspec
import numpy as np
from numpy.typing import NDArray

from portico.vision.engine import EngineName
from portico.vision.geometry import Floats
from portico.vision.naming.conditions import Shared
from portico.vision.naming.scale import MEAN_WEIGHT
from portico.vision.parts import Part

FILE = Path(__file__).with_name("impostors.json")
COVARIATES = ("alone", "site", "light", "strong_light", "poorness")
_EARLY_SHARE = 0.2  # of the false-name rate is spent on names given before the walk ends


@dataclass(frozen=True, slots=True)
class Comparison:
    """One face against every template. Each array has a row for each."""

    scores: Floats
    shared: Shared
    others: NDArray[np.bool_]  # all but the best-scoring person's, so surely impostors
    people: int

    def covariates(self) -> Floats:
        """(rows, COVARIATES). The scale has already taken out most of what a whole gallery shares."""
        unlearned = MEAN_WEIGHT / (MEAN_WEIGHT + self.people - 1)
        others = self.others / max(int(self.others.sum()), 1)
        shared = np.array([self.shared.light, self.shared.strong_light, self.shared.poorness])
        shared -= (1 - unlearned) * (shared @ others)[:, None]
        return np.array(np.broadcast_arrays(1 / self.people, unlearned, *shared)).T


@dataclass(frozen=True, slots=True)
class ImpostorModel:
    """Fitted by `python -m benchmarks.fitting`; docs/naming.md explains each parameter."""

    means: dict[str, float]  # of each covariate's coefficient
    spreads: dict[str, float]
    light_noise: float  # the noise's variance is 1, and so much more under the same light
    skews: dict[Part, float]  # of the noise
    skew_allowance: float  # an embedder whose samples are more skewed than this has the rest added
    camera_spreads: tuple[float, float]  # of a template's own offset at one camera: always; in its own light

    def predict(self, comparison: Comparison) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of an impostor's score, for each template."""
        prior, spreads = (
            np.array([each[name] for name in COVARIATES]) for each in (self.means, self.spreads)
        )
        covariates, noise = comparison.covariates(), 1 + self.light_noise * comparison.shared.light
        scaled = covariates * spreads  # so that the prior is a unit sphere, even where a spread is 0
        weighted = scaled.T * (comparison.others / noise)
        covariance = np.linalg.inv(np.eye(len(COVARIATES)) + weighted @ scaled)
        expected = covariates @ prior
        expected += scaled @ (covariance @ (weighted @ (comparison.scores - expected)))
        return expected, np.sqrt(noise + np.vecdot(scaled @ covariance, scaled))

    def quantile(self, chance: float, part: Part, samples_skew: float) -> float:
        """What standardised noise passes by this chance, by Cornish and Fisher's expansion."""
        normal = -NormalDist().inv_cdf(chance)
        skew = self.skews[part] + max(samples_skew - self.skew_allowance, 0)
        return normal + skew * (normal**2 - 1) / 6


@cache
def shipped_model(engine: EngineName) -> ImpostorModel:
    return msgspec.json.decode(FILE.read_bytes(), type=dict[str, ImpostorModel])[engine]


def share_of_rate(looks: int, final: bool) -> float:
    """What one try may spend of the false-name rate. The shares of a passage, however long, add up to 1.

    The last early try is free, since the final one sees the same evidence.
    """
    if final:
        return 1 - _EARLY_SHARE * (1 - 1 / looks)
    return _EARLY_SHARE / (looks * (looks + 1))
