"""A face's texture: a description that costs almost nothing, and holds from one frame to the next."""

import cv2
import numpy as np

from portico.vision.face import Mask, Picture
from portico.vision.finding.window import SIZE, UNIT
from portico.vision.geometry import Floats

SAME_PICTURE = 0.8  # a likeness that no two people of the real crowd reach

_ROWS, _COLUMNS = (np.indices((SIZE, SIZE))[:, ::2, ::2] - SIZE / 2) / UNIT
_OVAL = np.hypot(_COLUMNS / 1.1, _ROWS / 1.45) < 1  # a face, at half size
_MIN_SHARED = 30  # of the oval's 300 cells
_SIGMAS = 0.5, 1.5  # cells; coarser bands tell people apart less well
_DARK = 8  # grey levels; keeps the noise in shadows from being magnified


def texture_of(picture: Picture, visible: Mask) -> Floats:
    """Local contrast, which stays when a face walks through changing light. NaN outside the frame."""
    half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(half, (0, 0), sigma)[_OVAL] for sigma in _SIGMAS)
    contrast = np.divide(fine - coarse, coarse + _DARK)
    limit = np.abs(contrast).sum() / len(contrast)  # or one bright edge outweighs the face
    return np.where(visible[::2, ::2][_OVAL], contrast.clip(-limit, limit), np.nan)


def likeness(one: Floats, other: Floats) -> float:
    """Concordance over what both textures show: about 0.8 between frames, and 0.2 between people."""
    both = np.isfinite(one + other)
    if np.count_nonzero(both) < _MIN_SHARED:
        return 0
    a, b = one[both], other[both]
    a -= a.sum() / len(a)
    b -= b.sum() / len(b)
    return float(2 * (a @ b) / (a @ a + b @ b + 1e-9))
