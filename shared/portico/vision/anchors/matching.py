"""Matches from keypoints to anchors or to another frame, and the transform that they give (section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portico.vision.geometry import Floats, Points, Similarity

_MAX_RATIO = 0.85  # section 3.1
ANGLE_BIN = np.radians(30)  # section 3.1: 12 bins
MIN_MATCHES = 3  # section 4: "more than 2"
_TRIALS = 200  # finds a right pair 999 times in 1,000 where a fifth of the matches are right


@dataclass(frozen=True, slots=True)
class Matches:
    points: Points  # (n,) in the frame
    anchors: Points  # (n,) where each belongs: in the face, or in the reference frame
    ratios: Floats  # (n,) from 0 to 1; smaller is surer

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: NDArray[Any]) -> "Matches":
        return Matches(self.points[which], self.anchors[which], self.ratios[which])

    def moved(self, transform: Similarity) -> "Matches":
        return Matches(transform(self.points), self.anchors, self.ratios)

    @staticmethod
    def none() -> "Matches":
        return Matches(np.zeros(0, complex), np.zeros(0, complex), np.zeros(0))

    @staticmethod
    def joined(many: Sequence["Matches"]) -> "Matches":
        return Matches(
            np.concatenate([matches.points for matches in many]),
            np.concatenate([matches.anchors for matches in many]),
            np.concatenate([matches.ratios for matches in many]),
        )


def ratio_test(points: Points, anchors: Points, distances: Floats) -> Matches:
    """Each keypoint's nearest anchor, if clearly nearer than the second. `distances` is (points, anchors)."""
    if len(anchors) < 2:
        return Matches.none()
    first, second = np.partition(distances, 1, axis=1)[:, :2].T
    matches = Matches(points, anchors[distances.argmin(axis=1)], first / second)
    return matches[matches.ratios < _MAX_RATIO]


def one_to_one(matches: Matches) -> Matches:
    """Of the keypoints that share an anchor, keeps the one with the smallest ratio. Surest come first."""
    surest_first = matches[np.argsort(matches.ratios, kind="stable")]
    return surest_first[np.sort(np.unique(surest_first.anchors, return_index=True)[1])]


def loose_shape_constraint(matches: Matches) -> Matches:
    """The shape constraint without bin edges, and seen from whichever match most others agree with."""
    if not len(matches):
        return matches
    in_frame, in_face = (ends - ends[:, None] for ends in (matches.points, matches.anchors))
    agree = np.abs(np.angle(in_frame * in_face.conj())) < ANGLE_BIN
    return matches[agree[agree.sum(axis=1).argmax()]]


def solve(matches: Matches) -> Similarity | None:
    """The least-squares transform from points to anchors, or None where the matches do not fix one."""
    if min(len(np.unique(matches.points)), len(np.unique(matches.anchors))) < MIN_MATCHES:
        return None
    return Similarity.fit(matches.points, matches.anchors)


def ransac(matches: Matches, tolerance: float) -> Matches:
    """The matches that land within `tolerance` under the best transform through two of them."""
    if not len(matches):
        return matches
    one, other = np.random.default_rng(0).integers(len(matches), size=(2, _TRIALS))
    apart = matches.points[one] - matches.points[other]
    factors = (matches.anchors[one] - matches.anchors[other]) / np.where(apart == 0, np.inf, apart)
    misses = np.abs(
        factors[:, None] * (matches.points - matches.points[one, None])
        - (matches.anchors - matches.anchors[one, None])
    )
    # A transform that shrinks everything onto one anchor would fit all of that anchor's matches.
    support = np.maximum(1 - (misses / tolerance) ** 2, 0).sum(axis=1) * (factors != 0)
    return matches[misses[support.argmax()] < tolerance]
