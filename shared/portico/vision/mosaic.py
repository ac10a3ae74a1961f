"""Aligned faces of one track as a single face, with less noise and more in view than any of them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from portico.vision.face import FACE_SIZE, Face, as_grey
from portico.vision.parts import worth

_MIN_QUALITY = 0.6  # of the best face's; a poorer one may not even fill a gap
_FADE = 6  # pixels over which a face fades towards its cut, or seams would show


def weight(face: Face) -> float:
    """Steep, since a worse view of the same face brings more error than news."""
    return worth(face) ** 3


def mosaic(faces: Sequence[Face]) -> Face:
    """In grey, and as bright as the best face."""
    best = max(faces, key=weight)
    total, weights = np.zeros((2, FACE_SIZE, FACE_SIZE))
    for face in faces:
        if face.quality >= _MIN_QUALITY * best.quality:
            grey, both = as_grey(face.image), face.visible & best.visible
            gain = (as_grey(best.image)[both].sum() + 1.0) / (grey[both].sum() + 1.0)
            depth = cv2.distanceTransform(face.visible.astype(np.uint8), cv2.DIST_L2, 3)
            share = weight(face) * np.minimum(depth, _FADE)
            total += share * gain * grey
            weights += share
    image = np.rint(total / np.where(weights, weights, 1)).clip(0, 255).astype(np.uint8)
    return replace(best, image=image, visible=weights > 0)
