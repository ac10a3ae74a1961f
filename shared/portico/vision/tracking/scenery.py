"""A slow memory of the empty scene, which tells a poster from a person who stands still."""

from dataclasses import dataclass
from typing import cast

import cv2

from portico.vision.face import Location, Picture, shrink
from portico.vision.finding.landmarks import Window
from portico.vision.geometry import Similarity
from portico.vision.tracking.shot import Shot

_SCALE = 1 / 3
_EVERY = 2.0  # seconds
_RATE = 0.06  # so that something new is scenery after about a minute in view
_ALIKE = 0.9  # correlation


@dataclass
class Scenery:
    picture: Picture | None = None
    learned_at: float = 0

    def learn(self, shot: Shot) -> None:
        if self.picture is None or shot.at - self.learned_at >= _EVERY:
            small = shrink(shot.grey, _SCALE)[0]
            before = small if self.picture is None else self.picture
            self.picture = cast(Picture, cv2.addWeighted(before, 1 - _RATE, small, _RATE, 0))
            self.learned_at = shot.at

    def shows(self, location: Location, window: Window) -> bool:
        assert self.picture is not None
        to_small = Similarity(_SCALE, (_SCALE - 1) / 2 * (1 + 1j))
        return Window.around(self.picture, Location(to_small(location.landmarks))).likeness(window) > _ALIKE
