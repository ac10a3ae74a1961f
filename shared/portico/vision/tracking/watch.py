"""How to look at one camera."""

from typing import Literal

import cv2
import numpy as np
from msgspec import Struct

from portico.vision.face import Location
from portico.vision.geometry import Box

_HEAD_START = 0.85  # of `min_face`: a walker is followed for a few frames before the face is wide enough


class Watch(Struct, frozen=True):
    """It travels with the frames, so that only capture needs the settings."""

    zone: tuple[tuple[float, float], ...] = ()  # a polygon in shares of width and height; empty is everywhere
    min_face: int = 40  # the narrowest face that makes a passage, in the source's pixels
    approaching: Literal["in", "out"] = "in"
    every_frame: bool = False
    detail: bool = False

    @property
    def narrowest(self) -> float:
        return _HEAD_START * self.min_face

    def in_zone(self, location: Location, frame: Box) -> bool:
        """A cut face counts by the point of the picture that is nearest to its middle."""
        if not self.zone:
            return True
        x, y = np.clip([location.centre.real / frame.width, location.centre.imag / frame.height], 0.01, 0.99)
        return cv2.pointPolygonTest(np.array(self.zone, np.float32), (x, y), False) >= 0
