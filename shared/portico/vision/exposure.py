"""How dark and how grainy a picture is."""

from typing import cast

import cv2
import numpy as np

from portico.vision.face import Mask, Picture
from portico.vision.geometry import Floats

USUAL_LEVEL = 110  # the mean grey of a face in an ordinary photo
GRAINY = 0.04  # a graininess about twice that of daylight
TO_SIGMA = float(np.sqrt(np.pi / 2))  # from a mean absolute value

_FLAT = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6  # Immerkær 1996: passes noise, not edges
_PATCH = 16  # pixels; most patches of a scene are too plain for their detail to pass for noise
_CODING_NOISE = 0.5  # grey levels that rounding and coding lose, even where they leave no grain to measure


def grain_of(grey: Picture | Floats) -> Floats:
    return cast(Floats, cv2.filter2D(grey, cv2.CV_32F, _FLAT))


def noise_of(grey: Picture) -> float:
    """The noise's standard deviation, in grey levels."""
    patches = [max(side // _PATCH, 1) for side in grey.shape[::-1]]
    strengths = cv2.resize(np.abs(grain_of(grey)), patches, interpolation=cv2.INTER_AREA)
    return TO_SIGMA * float(np.median(cast(Floats, strengths)))


def level_of(luma: Picture, full_range: bool = True, where: Mask | None = None) -> float:
    """The mean brightness above black."""
    mean = cv2.mean(luma, None if where is None else where.view(np.uint8))[0]
    return max(mean if full_range else mean - 16, 1)


def graininess(noise: float, level: float) -> float:
    return (noise + _CODING_NOISE) / level


def brightened(grey: Picture, level: float) -> Picture:
    """Networks learned from well-lit photos. `level` is that of the part that matters."""
    return cast(Picture, cv2.convertScaleAbs(grey, alpha=max(USUAL_LEVEL / level, 1)))
