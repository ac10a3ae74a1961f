"""A drawn entrance hall, and sample faces given a body to walk through it."""

from functools import cache
from typing import cast

import cv2
import numpy as np

from portico.samples import photos
from portico.vision.face import Picture

WIDTH, HEIGHT = 480, 360
_FIGURE_WIDTH, _FIGURE_HEIGHT = 240, 520
_HEAD_LEFT = 74
BETWEEN_THE_EYES = complex(_HEAD_LEFT + 46, 51)  # in a figure; the mean over the ORL photos


@cache
def hall() -> Picture:
    """(HEIGHT, WIDTH, 3): a wall with an open door, seen from inside at head height."""
    picture = np.full((HEIGHT, WIDTH, 3), (168, 178, 186), np.uint8)
    rectangles = [
        ((0, 322), (WIDTH, HEIGHT), (104, 112, 122)),  # floor
        ((0, 310), (WIDTH, 322), (206, 212, 216)),  # skirting board
        ((128, 28), (352, 322), (214, 220, 224)),  # door frame
        ((142, 42), (338, 322), (74, 70, 66)),  # the porch beyond
        ((142, 286), (338, 322), (92, 90, 88)),  # its floor
        ((44, 150), (66, 186), (60, 58, 56)),  # card reader
        ((388, 84), (456, 176), (84, 112, 140)),  # notice board
        ((396, 94), (424, 134), (226, 230, 232)),  # a notice
    ]
    for corner, opposite, colour in rectangles:
        cv2.rectangle(picture, corner, opposite, colour, cv2.FILLED)
    door = np.array([(142, 42), (172, 62), (172, 304), (142, 322)], np.int32)
    cv2.fillConvexPoly(picture, door, (62, 92, 126), cv2.LINE_AA)
    rows, columns = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    lamplight = 1 - 0.14 * (columns**2 + (rows + 0.3) ** 2)
    grain = np.random.default_rng(0).normal(0, 2, (HEIGHT, WIDTH))
    lit = np.clip(picture * lamplight[..., None] + grain[..., None], 0, 255).astype(np.uint8)
    return cast(Picture, cv2.GaussianBlur(lit, (0, 0), 0.8))


def figure(person: int, shot: int) -> Picture:
    """(height, width, 4): the photo's head on a plain coat, with alpha."""
    face = photos()[person, shot]
    size, middle = (_FIGURE_HEIGHT, _FIGURE_WIDTH), _FIGURE_WIDTH // 2
    body, head = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    cv2.ellipse(body, (middle, 176), (104, 62), 0, 180, 360, 255, cv2.FILLED)
    cv2.rectangle(body, (middle - 104, 176), (middle + 104, _FIGURE_HEIGHT), 255, cv2.FILLED)
    cv2.rectangle(body, (middle - 24, 90), (middle + 24, 130), 255, cv2.FILLED)
    cv2.ellipse(head, (middle, 56), (45, 55), 0, 0, 360, 255, cv2.FILLED)

    colours = np.empty((*size, 3), np.uint8)
    colours[:] = np.random.default_rng(person).integers(35, 120, 3)
    cv2.ellipse(colours, (middle, 100), (28, 32), 0, 0, 360, [0.7 * face[70:100].mean()] * 3, cv2.FILLED)
    photo = np.zeros(size, np.uint8)
    photo[: face.shape[0], _HEAD_LEFT : _HEAD_LEFT + face.shape[1]] = face
    colours[head > 0] = photo[head > 0, None]
    return np.dstack([colours, cv2.GaussianBlur(body | head, (0, 0), 1.2)])
