"""SIFT descriptors at fixed places on the face, where the paper has only those at detected keypoints.

Light and blur move keypoints, but they cannot move these. Gradients are pooled once into a map of cells,
and every descriptor is read from that map. The maps of a track's faces add up to one that shows them all.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.face import Mask
from portico.vision.geometry import Floats, Points
from portico.vision.sift import unit_length

ORIENTATIONS = 8  # with 4 by 4 cells, SIFT's own layout
_STRIDE = 2  # face pixels from one entry of the map to the next
_CELL = 4  # face pixels; 6 and 8 told people apart less well
_MARGIN = 6  # map entries of "not seen" around the face, for descriptors that reach over its edge
_MIN_SEEN = 0.5  # a place with less than this in view is left out
_SMOOTHING = 0.6  # sigma, in face pixels, against sensor noise
_NEIGHBOURHOOD = 4  # sigma, in face pixels, over which contrast is evened out


def _square(steps: NDArray[np.generic]) -> Points:
    return np.asarray(np.add.outer(1j * steps.astype(float), steps).ravel())


_GRID = _square(np.arange(-48, 49, 12)) + complex(56, 52)  # rows through the eyes, a column down the nose
PLACES: Points = _GRID[np.hypot((_GRID.real - 56) / 50, (_GRID.imag - 58) / 60) <= 1]
# A probe is described at these offsets from each place, which absorbs expression, pose and misalignment.
SHIFTS: Points = _square(np.arange(-4, 5, _STRIDE))
NO_SHIFT: Points = np.zeros(1, complex)
_CELLS = _square((np.arange(4) - 1.5) * _CELL)


def cell_map(brightness: Floats, visible: Mask) -> Floats:
    """(56, 56, ORIENTATIONS + 1): gradients by orientation, then the share that was seen."""
    smooth = cv2.GaussianBlur(brightness, (0, 0), _SMOOTHING)
    strength, angle = cv2.cartToPolar(
        cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    )
    seen = cv2.erode(visible.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
    binned = _by_orientation(_even_contrast(strength * seen, seen), np.asarray(angle))
    binned[..., -1] = seen
    rows = binned[::2] + binned[1::2]
    return np.asarray(cv2.GaussianBlur((rows[:, ::2] + rows[:, 1::2]) / 4, (5, 5), _CELL / 2 / _STRIDE))


def _even_contrast(strength: Floats, seen: Floats) -> Floats:
    """Lets the texture beside a hard shadow count as much as the shadow's edge."""
    floor = 0.3 * strength.sum() / (seen.sum() + 1) + 1e-6
    evened: Floats = strength / (cv2.GaussianBlur(strength, (0, 0), _NEIGHBOURHOOD) + floor)
    return evened


def _by_orientation(strength: Floats, angle: Floats) -> Floats:
    """Shares each gradient between its two nearest orientations."""
    position = angle.ravel() * np.float32(ORIENTATIONS / (2 * np.pi))
    lower = position.astype(np.int32)
    upper_share = strength.ravel() * (position - lower.astype(np.float32))
    binned = np.zeros(strength.size * (ORIENTATIONS + 1), np.float32)
    pixels = np.arange(0, binned.size, ORIENTATIONS + 1)
    binned[pixels + lower % ORIENTATIONS] = strength.ravel() - upper_share
    binned[pixels + (lower + 1) % ORIENTATIONS] = upper_share
    return binned.reshape(*strength.shape, -1)


def describe_places(cells: Floats, shifts: Points) -> tuple[Floats, Floats]:
    """Descriptors (places, shifts, 16, ORIENTATIONS), and each cell's seen share (places, shifts, 16)."""
    gradients = cells[..., :-1]
    seen = cells[..., -1:] * gradients.any(-1, keepdims=True)  # pure black or white shows nothing
    rooted = np.concatenate([np.sqrt(gradients / np.maximum(seen, 0.3)), seen], -1)
    rooted = np.pad(rooted, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)))
    at = (PLACES[:, None, None] + shifts[:, None] + _CELLS) / _STRIDE + _MARGIN * (1 + 1j)
    read = rooted.reshape(-1, ORIENTATIONS + 1).take((at.imag * len(rooted) + at.real).astype(np.intp), 0)
    histograms = read[..., :-1]
    return unit_length(histograms.reshape(*at.shape[:2], -1)).reshape(histograms.shape), read[..., -1]


def seen_weights(seen: Floats) -> Floats:
    weights: Floats = ((seen - _MIN_SEEN) / (1 - _MIN_SEEN)).clip(0, 1)
    return weights
