"""The few faces of a passage that are kept for people to look at."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from msgspec import Struct

from portico.enrolment.passages import UNSEEN_GREY
from portico.vision.face import Face

STRIP = 6
_JPEG_QUALITY = 92  # good enough to enrol from


class Portrait(Struct, frozen=True):
    worth: float
    jpeg: bytes


def best_portraits(
    kept: Sequence[Portrait], faces: Iterable[Face], most: int = STRIP
) -> tuple[Portrait, ...]:
    """The best of those kept and the new faces, best first."""
    bar = kept[-1].worth if len(kept) == most else -1
    new = [Portrait(worth, _jpeg(face)) for face in faces if (worth := _worth(face)) > bar]
    return tuple(sorted([*kept, *new], key=lambda portrait: -portrait.worth)[:most])


def _worth(face: Face) -> float:
    """Unlike for recognition, the margins count too: only a picture without gaps can be enrolled."""
    return float(face.quality * np.count_nonzero(face.visible) / face.visible.size)


def _jpeg(face: Face) -> bytes:
    image = face.image.copy()
    image[~face.visible] = UNSEEN_GREY
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
