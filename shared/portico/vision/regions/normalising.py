"""Normalised and masked faces (section 3)."""

import cv2
import numpy as np

from portico.vision.face import FACE_SIZE, Face, Mask, Picture, as_grey
from portico.vision.geometry import Floats

_Y, _X = np.mgrid[:FACE_SIZE, :FACE_SIZE]
OVAL: Mask = np.hypot((_X - 56) / 42, (_Y - 60) / 52) <= 1  # brows to chin, without hair or ears
_BLACK_LEVEL = 0.08  # of the face's mean; keeps the logarithm from magnifying the noise in shadows
_CONTRAST = 45  # grey levels to a standard deviation, so that nearly all of a face fits in 8 bits


def face_mask(face: Face) -> Mask:
    return OVAL & face.visible


def log_brightness(face: Face) -> Floats:
    """Light multiplies the skin's own pattern, so in the logarithm's gradients smooth light drops out.

    The mean over the face is 0, and hidden pixels take the mean of what is visible near them.
    """
    grey, mask = as_grey(face.image).astype(np.float32), face_mask(face)
    if not mask.any():
        return np.zeros_like(grey)
    logarithm = np.log(grey + (_BLACK_LEVEL * grey[mask].mean() + 1))
    return _filled(logarithm - logarithm[mask].mean(), face.visible)


def stretched(brightness: Floats, mask: Mask) -> Picture:
    """Zero-mean brightness as 8 bits, with the same contrast for every face."""
    spread = float(brightness[mask].std()) if mask.any() else 0
    picture: Picture = (128 + brightness * (_CONTRAST / (spread + 1e-3))).clip(0, 255).astype(np.uint8)
    return picture


def _filled(values: Floats, visible: Mask) -> Floats:
    """Leaves no edge where the visible part ends, since an edge would give keypoints."""
    if visible.all():
        return values
    weight = visible.astype(np.float32)
    nearby = cv2.blur(values * weight, (15, 15)) / (cv2.blur(weight, (15, 15)) + 1e-3)
    return np.where(visible, values, nearby)
