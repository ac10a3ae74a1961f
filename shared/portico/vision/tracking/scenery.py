"""A slow memory of the empty scene, which tells a poster from a person who stands still."""

from dataclasses import dataclass
from typing import cast

import cv2

from portico.vision.face import Location, Picture
from portico.vision.finding.landmarks import Window
from portico.vision.tracking.shot import Shot

_EVERY = 2.0  # seconds
_RATE = 0.06  # so that something new is scenery after about a minute in view
_ALIKE = 0.8  # between a poster half hidden and one in full view


@dataclass
class Scenery:
    picture: Picture | None = None
    learned_at: float = 0

    def learn(self, shot: Shot) -> None:
        if self.picture is None or shot.at - self.learned_at >= _EVERY:
            small = shot.small[0]
            before = small if self.picture is None else self.picture
            self.picture = cast(Picture, cv2.addWeighted(before, 1 - _RATE, small, _RATE, 0))
            self.learned_at = shot.at

    def shows(self, shot: Shot, location: Location) -> bool:
        """Whether the empty scene looks, at this place, as the frame does."""
        assert self.picture is not None
        small, to_small = shot.small
        there = Location(to_small(location.landmarks))
        return Window.around(self.picture, there).likeness(Window.around(small, there)) > _ALIKE
