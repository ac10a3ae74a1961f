"""Sample faces: the ORL database, by AT&T Laboratories Cambridge. 40 people, 10 photos each."""

from functools import cache
from importlib.resources import files
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

PEOPLE, PHOTOS_EACH = 40, 10
_HEIGHT, _WIDTH = 112, 92


@cache
def photos() -> NDArray[np.uint8]:
    """(person, photo, height, width), grey."""
    data = np.frombuffer(files(__name__).joinpath("orl.jpg").read_bytes(), np.uint8)
    sheet = cast(NDArray[np.uint8], cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return np.ascontiguousarray(sheet.reshape(PEOPLE, _HEIGHT, PHOTOS_EACH, _WIDTH).swapaxes(1, 2))
