"""The landmark network's input and output, shared by its training and its use."""

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.face import EYE_DISTANCE, FACE_SIZE, LANDMARKS, Mask, Picture
from portico.vision.geometry import Points, Similarity

SIZE = 64
_SPAN = 144  # in the aligned face's pixels: a margin lets a poor guess still hold the face
FACE_TO_WINDOW = Similarity(SIZE / _SPAN, SIZE / 2 * (1 + 1j) - SIZE / _SPAN * complex(FACE_SIZE / 2, 66))
RESTING: Points = FACE_TO_WINDOW(LANDMARKS)
UNIT = EYE_DISTANCE * FACE_TO_WINDOW.scale  # outputs are in eye distances
FACE = slice(20, 48), slice(20, 44)  # brows to mouth, and cheek to cheek
COVER_CELLS = 8

# Columns of the output.
OFFSETS = slice(0, 10)  # of each landmark from RESTING, x then y
LOG_ERROR = 10  # of the expected RMS error over the visible part, less USUAL_LOG_ERROR
IS_FACE = 11  # a logit
COVERED = slice(12, 12 + COVER_CELLS**2)  # logits, row by row: something is in front of the face
OUTPUTS = COVERED.stop
USUAL_LOG_ERROR = -2  # so that an untrained network, whose outputs are near 0, starts about right

# Brows to mouth, where 0 lies between the eyes and 1 is their distance.
FEATURES: Points = (np.linspace(-0.7, 0.7, 6)[None] + 1j * np.linspace(-0.25, 1.3, 6)[:, None]).ravel()

_MIDDLE = np.abs(np.arange(SIZE)[None] + 1j * np.arange(SIZE)[:, None] - SIZE / 2 * (1 + 1j)) < 0.36 * SIZE
_NOISE_FLOOR = 3  # grey levels; keeps a blank wall from being stretched into texture


def feature_points(landmarks: Points) -> Points:
    points: Points = (landmarks[0] + landmarks[1]) / 2 + FEATURES * (landmarks[1] - landmarks[0])
    return points


FEATURE_COLUMNS, FEATURE_ROWS = feature_points(RESTING).view(float).reshape(-1, 2).astype(int).T


def fill_input(target: NDArray[np.float32], window: Picture, visible: Mask) -> None:
    """Write (2, SIZE, SIZE): the window at standard contrast, zero where unseen; and what is seen."""
    mean, spread = (value.item() for value in cv2.meanStdDev(window, mask=(visible & _MIDDLE).view(np.uint8)))
    target[1] = visible
    np.subtract(window, np.float32(mean), out=target[0])
    target[0] *= target[1] / np.float32(spread + _NOISE_FLOOR)
    np.clip(target[0], -3, 3, out=target[0])
