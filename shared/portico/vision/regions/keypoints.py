"""Matching keypoints (section 2.2) against all gallery faces at once.

A gallery is padded to (faces, features): a padding feature has a zero descriptor and counts for nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portico.vision.geometry import Floats, Points

_MAX_RATIO = 0.8  # Lowe 2004, to which equation 6 refers

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class PaddedFeatures:
    points: Points  # (faces, features)
    descriptors: Floats  # (faces, features, length)
    present: Flags  # (faces, features)


def padded(points: Sequence[Points], descriptors: Sequence[NDArray[np.generic]]) -> PaddedFeatures:
    counts = np.array([len(some) for some in points])
    present = np.arange(max(counts.max(), 1)) < counts[:, None]
    gallery = PaddedFeatures(
        np.zeros(present.shape, complex),
        np.zeros((*present.shape, descriptors[0].shape[1]), np.float32),
        present,
    )
    gallery.points[present] = np.concatenate(points)
    gallery.descriptors[present] = np.concatenate(descriptors)
    return gallery


def region_of(points: Points, centres: Points) -> Indices:
    """Section 2.2.1, step 4: a feature belongs to the region with the nearest centre."""
    nearest: Indices = np.abs(points[..., None] - centres).argmin(-1)
    return nearest


def cosines(gallery: PaddedFeatures, descriptors: Floats) -> Floats:
    """Equation 5, for every pair: (faces, features, the probe's features)."""
    flat = gallery.descriptors.reshape(gallery.present.size, -1) @ descriptors.T
    return flat.reshape(*gallery.present.shape, len(descriptors))


def clear_matches(alike: Floats) -> tuple[Indices, Flags]:
    """Each gallery feature's nearest probe feature, and whether it is clearly nearer than the second."""
    if alike.shape[-1] < 2:
        return np.zeros(alike.shape[:-1], np.intp), np.zeros(alike.shape[:-1], bool)
    nearest = alike.argmax(-1, keepdims=True)
    best = np.take_along_axis(alike, nearest, -1)
    others = alike.copy()
    np.put_along_axis(others, nearest, -1, -1)
    second = np.take_along_axis(others, others.argmax(-1, keepdims=True), -1)  # faster than `max`
    # Between unit vectors, the squared distance is 2 - 2 cosine.
    return nearest[..., 0], (1 - best < _MAX_RATIO**2 * (1 - second))[..., 0]


def global_similarity(matched: Flags, counted: Flags) -> Floats:
    """Equation 6: the share of the gallery face's `counted` features that found a match."""
    share: Floats = (matched & counted).sum(-1) / np.maximum(counted.sum(-1), 1)
    return share
