"""Whether faces are found better in a turned or stretched picture. Such faces make few tracks, or none."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

import cv2
import numpy as np

from portico.vision.face import Picture
from portico.vision.finding.finder import Finder
from portico.vision.finding.landmarks import Detection
from portico.vision.geometry import Box
from portico.vision.view import View

_SIDE, _NARROWEST = 320, 20  # pixels of the part that is searched, and of a face in it
# Logits of the landmark network. Faces score 8 to 11 as they are, and under 5 when they lie sideways.
_CLEAR, _FACE, _FAR_BETTER = 8.0, 6.5, 1.5
# A squeezed face still scores well, as a turned head would. Its landmarks' width over their height tells:
# 0.87 to 1.15 as it should be, and about 0.7 at half its width.
_NARROW, _BETTER_IF_NARROW = 0.8, 0.5
_USUAL_SHAPES = (Fraction(16, 9), Fraction(4, 3), Fraction(1), Fraction(3, 4), Fraction(9, 16))
_NEAR_SHAPE = 1.4  # a factor; with it, 704×576 is tried as 16:9


@dataclass(frozen=True, slots=True)
class Straightening:
    degrees: int = 0  # clockwise
    aspect: str = ""
    stretch: float = 1  # of the width, to reach that aspect

    def applied_to(self, picture: Picture) -> Picture:
        if self.degrees:
            return np.ascontiguousarray(np.rot90(picture, -self.degrees // 90))
        across = math.sqrt(self.stretch)  # the area stays, and with it the cost
        return cast(Picture, cv2.resize(picture, None, fx=across, fy=1 / across))


@dataclass(frozen=True, slots=True)
class Tryout:
    """One search of a frame's largest moving part."""

    brightness: float  # of the whole frame
    face_width: float | None  # of the surest face as it is, in the source's pixels
    better: tuple[Straightening, ...] = ()  # those under which a face is found far better

    @property
    def saw_a_face(self) -> bool:
        return bool(self.face_width or self.better)


def try_straightening(finder: Finder, view: View) -> Tryout:
    """A clear face as it is ends the tryout after one search."""
    part = max(view.changed, key=lambda box: box.area)
    scale = min(_SIDE / max(part.width, part.height), 1)
    tile = view.cut(part, scale).shrunk(scale)
    brightness = cv2.mean(view.overview.luma)[0]
    if min(tile.luma.shape) < _NARROWEST:
        return Tryout(brightness, None)
    found = _surest(finder, tile.luma)
    score = found.is_face if found else 0
    width = found.location.box.width / tile.frame_to_tile.scale if found and score >= _FACE else None
    better = []
    narrow = found is not None and _width_over_height(found) < _NARROW
    for straightening in _straightenings(view.box) if narrow or score < _CLEAR else ():
        margin = _BETTER_IF_NARROW if narrow and straightening.stretch > 1 else _FAR_BETTER
        other = _surest(finder, straightening.applied_to(tile.luma))
        if other and other.is_face >= max(_FACE, score + margin):
            better.append(straightening)
    return Tryout(brightness, width, tuple(better))


def _surest(finder: Finder, picture: Picture) -> Detection | None:
    view = View.of(picture)
    found = finder.confirm(view, finder.propose(view, view.box, _NARROWEST))
    return max(found, key=lambda detection: detection.is_face, default=None)


def _width_over_height(face: Detection) -> float:
    left, right, _, mouth_left, mouth_right = face.location.landmarks
    return float(abs(right - left + mouth_right - mouth_left) / abs(mouth_left + mouth_right - left - right))


def _straightenings(picture: Box) -> list[Straightening]:
    """Recorders halve the width or the height. A face's score is too coarse to choose between near shapes."""
    shape = picture.width / picture.height
    straightenings = [Straightening(degrees) for degrees in (90, 180, 270)]
    for guess in (2 * shape, shape / 2):
        aspect = min(_USUAL_SHAPES, key=lambda usual: _factor(float(usual), guess))
        if _factor(float(aspect), guess) <= _NEAR_SHAPE:
            words = f"{aspect.numerator}:{aspect.denominator}"
            straightenings.append(Straightening(aspect=words, stretch=float(aspect) / shape))
    return straightenings


def _factor(one: float, other: float) -> float:
    return max(one / other, other / one)
