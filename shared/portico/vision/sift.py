"""SIFT features (Lowe 2004), on which both papers build."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.face import Mask, Picture
from portico.vision.geometry import Floats, Points, Similarity

EDGE_THRESHOLD = 20  # the alignment paper, section 4; OpenCV's default is 10
_CONTRAST_THRESHOLD = 0.02  # half of OpenCV's default, which leaves a smooth face few keypoints


@dataclass(frozen=True, slots=True)
class Features:
    points: Points  # (n,)
    sizes: Floats  # (n,) diameters, in the units of `points`
    descriptors: Floats  # (n, length), each of unit length

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: NDArray[Any]) -> "Features":
        return Features(self.points[which], self.sizes[which], self.descriptors[which])

    def moved(self, transform: Similarity) -> "Features":
        return Features(transform(self.points), transform.scale * self.sizes, self.descriptors)

    @staticmethod
    def of(keypoints: Sequence[cv2.KeyPoint], descriptors: Any) -> "Features":
        points = np.array([complex(*point.pt) for point in keypoints])
        return Features(points, np.array([point.size for point in keypoints]), unit_length(descriptors))

    @staticmethod
    def none() -> "Features":
        return Features(np.zeros(0, complex), np.zeros(0), np.zeros((0, 128), np.float32))

    @staticmethod
    def joined(many: Sequence["Features"]) -> "Features":
        return Features(
            np.concatenate([features.points for features in many]),
            np.concatenate([features.sizes for features in many]),
            np.concatenate([features.descriptors for features in many]),
        )


def unit_length(vectors: Floats) -> Floats:
    """Along the last axis. Zero stays zero."""
    scaled: Floats = vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-9)
    return scaled


def upright_features(grey: Picture, mask: Mask | None, limit: int) -> Features:
    """The `limit` strongest keypoints, described upright and square-rooted (Arandjelović, Zisserman 2012).

    A walker's head is near upright, while the orientation of a round pupil or nostril is mostly noise.
    """
    detector = sift_detector()
    found = {
        point.pt: point for point in detector.detect(grey, None if mask is None else mask.view(np.uint8))
    }
    keypoints = sorted(found.values(), key=lambda point: -point.response)[:limit]
    if not keypoints:
        return Features.none()
    for point in keypoints:
        point.angle = 0
    described, descriptors = detector.compute(grey, keypoints)
    return Features.of(described, np.sqrt(descriptors))


def distances_between(some: Floats, others: Floats) -> Floats:
    """(some, others), for unit vectors. Never quite zero, so that a ratio of two is defined."""
    distances: Floats = np.sqrt(np.maximum(2 - 2 * some @ others.T, 1e-6))
    return distances


def sift_detector() -> cv2.SIFT:
    return cv2.SIFT.create(contrastThreshold=_CONTRAST_THRESHOLD, edgeThreshold=EDGE_THRESHOLD)
