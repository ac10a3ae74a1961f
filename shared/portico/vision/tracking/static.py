"""Static faces: posters, photos and screens, which must make no passage however often they are seen."""

from dataclasses import dataclass, field, replace
from typing import cast

import cv2

from portico.vision.face import Location, Picture
from portico.vision.finding.landmarks import Detection, Window
from portico.vision.finding.texture import SAME_PICTURE, likeness
from portico.vision.geometry import Box, Floats
from portico.vision.tracking.track import Track
from portico.vision.tracking.tracklet import CLEARLY_SEEN, MOVED
from portico.vision.view import Tile, View

LONGEST_STILL = 1200.0  # seconds without a move, after which a track was a new poster

_SHORTEST_SHOWING = 0.9  # seconds; a walker may seem still for less, and refresh frames are this far apart
_LEARN_EVERY = 2.0  # seconds
_LEARNING_RATE = 0.06  # so that something new is background after about a minute in view
_BACKGROUND_SCALE = 0.25  # small enough to go into every checkpoint
_OTHER = 0.6  # a likeness below which a clearly seen face is another
_MEMORY = 3600.0  # seconds for which a static face is remembered after it was last seen
_MAX_FACES = 128


@dataclass(frozen=True, slots=True)
class _StaticFace:
    location: Location
    texture: Floats
    seen_at: float


@dataclass
class StaticFaces:
    """A face is static if the background has it too, or if it has once come and gone without a move."""

    background: Tile | None = None
    learned_at: float = 0
    faces: list[_StaticFace] = field(default_factory=list)

    def learn(self, view: View, people: list[Box]) -> None:
        """`people` are left out, or one who waits at the door would become background."""
        if self.background and view.at - self.learned_at < _LEARN_EVERY:
            return
        now, self.learned_at = _small(view), view.at
        before = (self.background or now).luma
        luma = cast(Picture, cv2.addWeighted(before, 1 - _LEARNING_RATE, now.luma, _LEARNING_RATE, 0))
        for person in people:
            region = person.scaled(now.frame_to_tile.scale).region
            luma[region] = before[region]
        self.background = replace(now, luma=luma)
        self.faces = [face for face in self.faces if view.at - face.seen_at < _MEMORY]

    def rescaled(self, across: float, down: float) -> "StaticFaces":
        faces = [replace(face, location=face.location.rescaled(across, down)) for face in self.faces]
        return StaticFaces(faces=faces)

    def explain(self, view: View, detection: Detection) -> bool:
        """Whether this is surely a static face."""
        location = detection.location
        there = [face for face in self.faces if face.location.distance(location) < MOVED]
        # What was seen of a face itself outweighs the background, which is too coarse to tell faces apart.
        for face in there:
            if likeness(face.texture, detection.window.texture) > SAME_PICTURE:
                self.faces = [other for other in self.faces if other is not face]
                self._remember(face.location, face.texture, view.at)
                return True
        if there or not self._in_background(view, location):
            return False
        self._remember(location, detection.window.texture, view.at)
        return True

    def suspect(self, detection: Detection) -> Location | None:
        """The place of a static face that this may be, though half hidden or in another light."""
        for face in self.faces:
            other = (
                detection.error < CLEARLY_SEEN and likeness(face.texture, detection.window.texture) < _OTHER
            )
            if face.location.holds(detection.location) and not other:
                return face.location
        return None

    def remember_if_static(self, track: Track, at: float) -> None:
        """For a track that has closed."""
        never_moved = track.last_move.index == track.first.index
        if (
            never_moved and track.last.at - track.first.at >= _SHORTEST_SHOWING
        ) or at - track.last_move.at > LONGEST_STILL:
            self._remember(track.last.location, track.texture, at)

    def _remember(self, location: Location, texture: Floats, at: float) -> None:
        self.faces = [*self.faces, _StaticFace(location, texture, at)][-_MAX_FACES:]

    def _in_background(self, view: View, location: Location) -> bool:
        assert self.background is not None
        then, now = (
            Window.around(View(view.index, view.at, tile, ()), location).texture
            for tile in (self.background, _small(view))
        )
        return likeness(then, now) > SAME_PICTURE


def _small(view: View) -> Tile:
    return replace(view.overview, chroma=None).shrunk(_BACKGROUND_SCALE / view.reduction)
