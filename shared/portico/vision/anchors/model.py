"""The face model (section 2): anchors, and a description of what is seen at each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from portico.vision.fitted import Fitted
from portico.vision.geometry import Floats, Points

# The paper's R, 5 pixels of its 128-pixel face, in pixels of ours. It is the radius of a keypoint's
# neighbourhood, and the largest displacement of a correct alignment.
TOLERANCE = 5 * 112 / 128


@dataclass(frozen=True)
class FaceModel(Fitted):
    """The PCA criterion. After the anchors' subspaces come a few for clutter, which the paper lacks."""

    FILE = Path(__file__).with_name("anchors.npz")

    anchors: Points  # (anchors,) in the face
    sizes: Floats  # (anchors,) of the keypoints there, in face pixels
    means: Floats  # (subspaces, 128)
    bases: Floats  # (subspaces, dimensions, 128), orthonormal

    def distances(self, descriptors: Floats) -> Floats:
        """(descriptors, subspaces): how much of each descriptor lies outside each subspace."""
        along = (descriptors @ self.bases.reshape(-1, 128).T).reshape(len(descriptors), *self.bases.shape[:2])
        along -= (self.bases @ self.means[..., None])[..., 0]
        from_mean = 1 - 2 * descriptors @ self.means.T + np.square(self.means).sum(1)
        distances: Floats = np.sqrt(np.maximum(from_mean - np.einsum("...i,...i", along, along), 1e-6))
        return distances
