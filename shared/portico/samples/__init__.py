"""Sample faces: the ORL database, by AT&T Laboratories Cambridge. 40 people, 10 photos each."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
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


def name(person: int) -> str:
    """Numbered from 1, as in the database."""
    return f"Sample {person + 1:02}"


def write_photos(folder: Path, people: Iterable[int], shots: Sequence[int] = (0,)) -> Path:
    """Lay out a folder for `portico enroll`, with a subfolder for each person."""
    for person in people:
        (folder / name(person)).mkdir(parents=True, exist_ok=True)
        for shot in shots:
            png = cv2.imencode(".png", photos()[person, shot])[1]
            (folder / name(person) / f"{shot + 1}.png").write_bytes(png.tobytes())
    return folder
