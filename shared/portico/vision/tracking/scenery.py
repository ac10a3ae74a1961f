"""A slow memory of the empty scene, which tells a poster from a person who stands still."""

from dataclasses import dataclass, field
from typing import cast

import cv2

from portico.vision.face import Location, Picture
from portico.vision.finding.landmarks import Window
from portico.vision.tracking.shot import Shot

_EVERY = 2.0  # seconds
_RATE = 0.06  # so that something new is scenery after about a minute in view
_MAX_POSTERS = 128
_ALIKE = 0.8  # between a poster half hidden and one in full view


@dataclass
class Scenery:
    picture: Picture | None = None
    learned_at: float = 0
    posters: list[Location] = field(default_factory=list)  # the faces that it was seen to hold

    def learn(self, shot: Shot) -> None:
        if self.picture is None or shot.at - self.learned_at >= _EVERY:
            small = shot.small[0]
            before = small if self.picture is None else self.picture
            self.picture = cast(Picture, cv2.addWeighted(before, 1 - _RATE, small, _RATE, 0))
            self.learned_at = shot.at

    def recognises(self, shot: Shot, location: Location) -> bool:
        """Whether the empty scene has this face too. If so, its place is remembered."""
        assert self.picture is not None
        small, to_small = shot.small
        there = Location(to_small(location.landmarks))
        if Window.around(self.picture, there).likeness(Window.around(small, there)) < _ALIKE:
            return False
        others = [poster for poster in self.posters if not poster.holds(location)]
        self.posters = [*others, location][-_MAX_POSTERS:]
        return True

    def poster_at(self, location: Location) -> Location | None:
        return next((poster for poster in self.posters if poster.holds(location)), None)
