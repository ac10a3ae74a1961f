"""Which faces count on one camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from portico.vision.face import Location
from portico.vision.tracking.shot import Shot

_MIN_FOLLOWED = 32  # pixels of a reduced picture; a narrower face is too poor to follow


@dataclass(frozen=True, slots=True)
class Rules:
    zone: tuple[tuple[float, float], ...] = ()  # a polygon in shares of width and height
    min_face: float = 40  # source pixels
    every_frame: bool = False
    detail: bool = False

    def narrowest(self, shot: Shot) -> float:
        """In the shot's pixels. Faces are followed from a little before they are wide enough to count."""
        return max(0.85 * self.min_face / shot.reduction, min(_MIN_FOLLOWED, 0.85 * self.min_face))

    def in_zone(self, location: Location, shot: Shot) -> bool:
        """A cut face counts by the point of the picture that is nearest to its middle."""
        if not self.zone:
            return True
        height, width = shot.grey.shape
        x, y = np.clip([location.centre.real / width, location.centre.imag / height], 0.01, 0.99)
        return cv2.pointPolygonTest(np.array(self.zone, np.float32), (x, y), False) >= 0
