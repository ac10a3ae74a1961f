"""How good a face is as evidence, and which of its pixels are really the face."""

import cv2
import numpy as np

from portico.vision.face import EYE_DISTANCE, FACE_SIZE, LANDMARKS, Face, Location, Mask, Picture, cut_face
from portico.vision.finding.landmarks import Detection
from portico.vision.finding.window import COVER_CELLS, FACE_TO_WINDOW, FEATURE_COLUMNS, FEATURE_ROWS, SIZE
from portico.vision.geometry import Floats, Similarity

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


def merit_of(detection: Detection) -> float:
    """Ranks the frames of one track. Among equals, a nearer face has less noise, and an outline helps."""
    in_frame = detection.window.visible[FEATURE_ROWS, FEATURE_COLUMNS]
    shown = int(np.count_nonzero(in_frame & (detection.covered[_FEATURE_CELLS] < 0))) / len(in_frame)
    outline = np.count_nonzero(detection.window.visible) / SIZE**2
    extras: float = (outline * detection.location.unit / EYE_DISTANCE) ** 0.15
    return quality(detection.location, detection.error) * shown * extras


def judged_face(
    picture: Picture, location: Location, error: float, covered: Floats, source_pixels: float = 1
) -> Face:
    """Cut the face out. `source_pixels` is how many of them one pixel of `picture` stands for."""
    face = cut_face(picture, location)
    visible = face.visible & _uncovered(covered)
    return Face(face.image, visible, quality(location, error), face.eye_distance * source_pixels)


def _uncovered(covered: Floats) -> Mask | bool:
    if np.count_nonzero(covered[_FEATURE_CELLS] > _SURELY_COVERED) < 3:
        return True
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (FACE_SIZE, FACE_SIZE)
    logits = cv2.warpAffine(
        covered, _FACE_TO_CELLS.matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return np.less(logits, 1)  # in doubt it is face: the rows next to the eyes tell most
