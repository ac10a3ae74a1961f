"""How good a face is as evidence, and which of its pixels are really the face."""

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.face import EYE_DISTANCE, FACE_SIZE, LANDMARKS, Face, Location, Mask, Picture, cut_face
from portico.vision.finding.landmarks import Reading
from portico.vision.finding.window import COVER_CELLS, FACE_TO_WINDOW, FEATURE_COLUMNS, FEATURE_ROWS, SIZE
from portico.vision.geometry import Similarity

_CELL = SIZE // COVER_CELLS
_FACE_TO_CELLS = FACE_TO_WINDOW.then(Similarity(1 / _CELL, (0.5 / _CELL - 0.5) * (1 + 1j)))
_FEATURE_CELLS = FEATURE_ROWS // _CELL, FEATURE_COLUMNS // _CELL
_SURELY_COVERED = 1.5  # a logit; beards and shadows stay below it


def quality(location: Location, error: float) -> float:
    """1 for a surely aligned frontal face that needs no enlarging."""
    nose = complex(location.face_to_frame.inverse()(location.landmarks)[2] - LANDMARKS[2]) / EYE_DISTANCE
    resolution = min(location.unit / EYE_DISTANCE, 1)
    pose = 1 / (1 + (nose.real / 0.45) ** 4)  # a half for a head turned by about 45 degrees
    sureness = min(max(1.5 - error / 0.16, 0), 1)
    return resolution * pose * sureness


def visible_share(reading: Reading) -> float:
    """Of the face from brows to mouth."""
    uncovered = reading.covered[_FEATURE_CELLS] < 0
    return int(np.count_nonzero(reading.window.visible[FEATURE_ROWS, FEATURE_COLUMNS] & uncovered)) / len(
        uncovered
    )


def worth_of(reading: Reading) -> float:
    """Ranks the frames of one track. Among equals, a nearer face has less noise, and an outline helps."""
    outline = np.count_nonzero(reading.window.visible) / SIZE**2
    extras: float = (outline * reading.location.unit / EYE_DISTANCE) ** 0.15
    return quality(reading.location, reading.error) * visible_share(reading) * extras


def judged_face(
    picture: Picture, location: Location, error: float, covered: NDArray[np.float32], source_pixels: float = 1
) -> Face:
    """Cut the face out. `source_pixels` is how many of them one pixel of `picture` stands for."""
    face = cut_face(picture, location)
    visible = face.visible & _uncovered(covered)
    return Face(face.image, visible, quality(location, error), face.eye_distance * source_pixels)


def _uncovered(covered: NDArray[np.float32]) -> Mask | bool:
    if np.count_nonzero(covered[_FEATURE_CELLS] > _SURELY_COVERED) < 3:
        return True
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (FACE_SIZE, FACE_SIZE)
    logits = cv2.warpAffine(
        covered, _FACE_TO_CELLS.matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return np.less(logits, 1)  # in doubt it is face: the rows next to the eyes tell most
