"""The recognition paper's features and similarity exactly as published, for all gallery faces at once."""

import numpy as np

from benchmarks.papers.published_sift import published_features
from portico.vision.face import Face, Picture, as_grey
from portico.vision.geometry import Floats, Points
from portico.vision.regions.keypoints import (
    PaddedFeatures,
    clear_matches,
    cosines,
    global_similarity,
    region_of,
)
from portico.vision.regions.normalising import face_mask
from portico.vision.sift import Features


def equalised(face: Face) -> Picture:
    """Section 3: the histogram is equalised inside the oval, and the rest is flat."""
    grey, mask = as_grey(face.image), face_mask(face)
    ranks = np.bincount(grey[mask], minlength=256).cumsum()
    return np.where(mask, 255 * ranks[grey] // max(ranks[-1], 1), 128).astype(np.uint8)


def person_specific_features(face: Face) -> Features:
    """Section 2.1."""
    return published_features(equalised(face), face_mask(face))


def best_in_regions(gallery: PaddedFeatures, probe: Features, centres: Points) -> Floats:
    """The maximum in equation 4: (faces, regions), the largest cosine of any pair inside each region."""
    regions = region_of(gallery.points, centres)[..., None]
    same_region = regions == region_of(probe.points, centres)
    best = (cosines(gallery, probe.descriptors) * same_region).max(-1, keepdims=True, initial=0)
    by_region: Floats = (best * (regions == np.arange(len(centres)))).max(1)
    return by_region


def local_similarity(gallery: PaddedFeatures, probe: Features, centres: Points, weights: Floats) -> Floats:
    """Equation 4."""
    return best_in_regions(gallery, probe, centres) @ weights / len(weights)


def similarity(gallery: PaddedFeatures, probe: Features, centres: Points, weights: Floats) -> Floats:
    """Equation 7: (faces,), local times global."""
    _, matched = clear_matches(cosines(gallery, probe.descriptors))
    return local_similarity(gallery, probe, centres, weights) * global_similarity(matched, gallery.present)
