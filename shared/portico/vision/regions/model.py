"""What recognition learns from other people's faces."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from portico.vision.face import Face
from portico.vision.fitted import Fitted
from portico.vision.geometry import Floats, Points
from portico.vision.regions.normalising import face_mask, stretched
from portico.vision.regions.places import NO_SHIFT, describe_places, seen_weights
from portico.vision.sift import Features, unit_length, upright_features

_MAX_KEYPOINTS = 64  # about what a sharp face has; bounds a template's size and the time to match it


def face_keypoints(face: Face, brightness: Floats) -> Features:
    mask = face_mask(face)
    return upright_features(stretched(brightness, mask), mask, _MAX_KEYPOINTS)


@dataclass(frozen=True)
class RegionModel(Fitted):
    FILE = Path(__file__).with_name("regions.npz")

    centres: Points  # (regions,) in the face
    weights: Floats  # (regions,) with a mean of 1
    place_means: Floats  # (places, 16, orientations)
    place_axes: Floats  # (places, 128, length): what varies between people and not within one
    common_axes: Floats  # (axes, places × length): patterns of light, pose and blur over the whole face
    keypoint_mean: Floats  # (128,)
    keypoint_axes: Floats  # (128, length): principal components
    chance: Floats  # (places,) how alike two different people are there, on average

    def place_descriptors(self, cells: Floats, shifts: Points) -> tuple[Floats, Floats]:
        """Unit descriptors (places, shifts, length), and how much of each was seen (places, shifts)."""
        descriptors, seen = describe_places(cells, shifts)
        # A cell that was not seen is taken to be average, so it speaks neither for nor against anybody.
        unusual = (descriptors - self.place_means[:, None]) * np.minimum(2 * seen, 1)[..., None]
        return unit_length(unusual.reshape(*seen.shape[:2], -1) @ self.place_axes), seen.mean(-1)

    def personal_descriptors(self, cells: Floats) -> Floats:
        """(places, length), without the patterns that make strangers alike at many places at once.

        A place that was not seen is zero.
        """
        descriptors, seen = self.place_descriptors(cells, NO_SHIFT)
        known = seen_weights(seen) > 0
        whole = (descriptors[:, 0] * known).ravel()
        personal = whole - self.common_axes @ whole @ self.common_axes
        return unit_length(personal.reshape(len(known), -1) * known)

    def shortened(self, descriptors: Floats) -> Floats:
        return unit_length((descriptors - self.keypoint_mean) @ self.keypoint_axes)
