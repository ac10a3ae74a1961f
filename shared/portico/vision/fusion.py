"""Fusion: several frames of one face as a single face, with less noise and more in view than any of them.

It is only ever a weighted mean of what the camera saw.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from portico.vision.exposure import brightened, level_of
from portico.vision.face import FACE_SIZE, Face, Picture, as_grey
from portico.vision.geometry import Floats, Similarity
from portico.vision.parts import FEATURES, worth

_MIN_QUALITY = 0.6  # of the best face's; a poorer one may not even fill a gap
_FADE = 6  # pixels over which a face fades towards its cut, or seams would show

# Faces are aligned to each other at half size, and by their oval alone, since the background moves.
_HALF = FACE_SIZE // 2
_TO_HALF = Similarity.resizing(0.5)
_MIDDLE, _UNIT = 28 + 33j, 18
_PLACES = (np.arange(_HALF)[None] + 1j * np.arange(_HALF)[:, None] - _MIDDLE) / _UNIT
_ACROSS, _DOWN = _PLACES.real.astype(np.float32), _PLACES.imag.astype(np.float32)
_OVAL = np.exp(-(np.hypot(_ACROSS / 1.05, _DOWN / 1.3) ** 4))
_ROUNDS = 3
_DAMPING = np.array([1, 1, 1.1, 1.1, 1])  # a half face says little of size and roll
_FITS = 0.7  # of the usual frame's correlation with the others; one below it is turned, covered or astray


def mosaic(faces: Sequence[Face]) -> Face:
    """The mean of faces as they are aligned, in grey, and as bright as the best."""
    best = max(faces, key=worth)
    total, weights = np.zeros((2, FACE_SIZE, FACE_SIZE), np.float32)
    for face in faces:
        if face.quality >= _MIN_QUALITY * best.quality:
            grey, both = as_grey(face.image), face.visible & best.visible
            gain = level_of(as_grey(best.image), where=both) / level_of(grey, where=both)
            depth = cv2.distanceTransform(face.visible.astype(np.uint8), cv2.DIST_L2, 3)
            share = worth(face) * np.minimum(depth, _FADE)
            total += share * gain * grey
            weights += share
    image = np.rint(total / np.where(weights, weights, 1)).clip(0, 255).astype(np.uint8)
    return replace(best, image=image, visible=weights > 0)


def well_lit(face: Face) -> Face:
    grey = as_grey(face.image)
    return replace(face, image=brightened(grey, level_of(grey[FEATURES], where=face.visible[FEATURES])))


def congeal(faces: Sequence[Face]) -> dict[int, Similarity]:
    """How to move each face so that it lies on the others, by its place in `faces`. Misfits are left out.

    The first paper aligns a track's frames to one another by keypoints, which a dark face lacks. Here each
    takes Gauss-Newton steps towards the mean of the rest (congealing), so no one noisy frame is the model.
    """
    layers = [_contrast_and_mask(face) for face in faces]
    moves = [Similarity() for _ in faces]
    for _ in range(_ROUNDS):
        moved = [cv2.warpAffine(a, b.matrix, (_HALF, _HALF)) for a, b in zip(layers, moves, strict=True)]
        contrasts, masks = np.moveaxis(np.array(moved), 3, 0).copy()
        total, seen = (contrasts * masks).sum(axis=0), masks.sum(axis=0)
        others = (total - contrasts * masks) / (seen - masks + 1e-3)
        weights = _OVAL * masks * np.minimum(seen - masks, 1)
        steps = _steps(total / (seen + 1e-3), contrasts - others, weights)
        moves = [move.then(step) for move, step in zip(moves, steps, strict=True)]
    products = [
        (weights * a * b).sum(axis=(1, 2)) for a, b in ((contrasts, others), (contrasts,) * 2, (others,) * 2)
    ]
    fits = products[0] / np.sqrt(products[1] * products[2] + 1e-9)
    least = min(_FITS * np.median(fits), fits.max())
    return {
        place: _TO_HALF.then(move).then(_TO_HALF.inverse())
        for place, move in enumerate(moves)
        if fits[place] >= least
    }


def _contrast_and_mask(face: Face) -> Floats:
    """(_HALF, _HALF, 2): local contrast, which stays as the light changes; and where it is known."""
    half = cv2.resize(as_grey(face.image), (_HALF, _HALF), interpolation=cv2.INTER_AREA).astype(np.float32)
    around = cv2.blur(half, (15, 15))
    contrast = np.divide(cv2.GaussianBlur(half, (5, 5), 1) - around, around + 0.2 * cv2.mean(half)[0] + 1)
    inner = cast(Picture, cv2.erode(face.visible[::2, ::2].astype(np.uint8), np.ones((5, 5), np.uint8)))
    return np.dstack([contrast, inner])


def _steps(mean: Floats, differences: Floats, weights: Floats) -> list[Similarity]:
    """For each face, the small shift, growth and roll that best explain its difference, beside contrast."""
    down, across = np.gradient(mean)
    effects = np.reshape(
        [across, down, across * _ACROSS + down * _DOWN, down * _ACROSS - across * _DOWN, mean], (5, -1)
    )
    weighted = effects * weights.reshape(len(weights), 1, -1)
    normal = weighted @ effects.T * (1 + np.diag(_DAMPING - 1)) + 1e-4 * np.eye(5)
    solved = np.linalg.solve(normal, weighted @ differences.reshape(len(weights), -1, 1))[..., 0]
    factors = 1 + (solved[:, 2] + 1j * solved[:, 3]) / _UNIT
    shifts = _MIDDLE * (1 - factors) + solved[:, 0] + 1j * solved[:, 1]
    return [Similarity(*pair) for pair in zip(factors.tolist(), shifts.tolist(), strict=True)]
