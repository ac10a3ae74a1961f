"""A piece of a walk: one face followed from frame to frame, without a break."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from portico.vision.face import Face, Location
from portico.vision.finding.landmarks import Reading, Window
from portico.vision.finding.quality import judged_face, worth_of
from portico.vision.tracking.joint import Sight, align_jointly, link
from portico.vision.tracking.shot import Patch, Shot

_BUFFER = 32  # sights aligned together; older ones are final
_KEPT_FACES = 4  # in one report
_SURE = 0.08  # a whole face with a smaller expected error has nothing to gain from other frames
_CLEAR_OF_EDGE = 0.95  # of the window, which is twice as wide as the face
_MOVED = 0.25  # eye distances
_CLEARLY_SEEN = 0.09  # expected error
_STOOD = 0.5  # seconds after which even a doubtful, motionless face is a person, if it is new to the scene
_DEEP_SHADOW = 48  # grey level of a face, at which coding has flattened its features
_LONGEST_GUESS = 0.4  # seconds for which a face is taken to keep its speed


@dataclass(frozen=True, slots=True)
class Kept:
    """The pixels of a promising frame, waiting for joint alignment."""

    index: int
    patch: Patch
    covered: NDArray[np.float32]
    worth: float

    def face(self, sight: Sight, reduction: float) -> Face:
        in_patch = Location(self.patch.frame_to_patch(sight.location.landmarks))
        source_pixels = reduction / self.patch.frame_to_patch.scale
        return judged_face(self.patch.planes.picture(), in_patch, sight.error, self.covered, source_pixels)


@dataclass
class Piece:
    first: Sight
    last_move: Sight  # since which it has stayed in one place
    window: Window  # of the latest sight
    sights: list[Sight] = field(default_factory=list)  # as each frame was read alone
    kept: list[Kept] = field(default_factory=list)
    count: int = 0
    widest: float = 0
    velocity: complex = 0j  # pixels a second
    usual_likeness: float = 0.75  # of one frame to the next
    missed_since: float | None = None
    poster: Location | None = None  # a face of the empty scene, at whose place it began
    track: str | None = None

    @classmethod
    def start(cls, shot: Shot, reading: Reading, poster: Location | None) -> Self:
        first = Sight(shot.index, shot.at, reading.location, reading.error)
        return cls(first, first, reading.window, poster=poster)

    @property
    def last(self) -> Sight:
        return self.sights[-1]

    @property
    def travel(self) -> float:
        """How far the face has moved from where it began, in eye distances, two frames running."""
        origin = self.poster or self.first.location
        moves = [np.abs(sight.location.landmarks - origin.landmarks).mean() for sight in self.sights[-2:]]
        return float(min(moves)) / origin.unit

    def shows_life(self) -> bool:
        """A poster does not move, though it may seem to while somebody half hides it."""
        moved = self.travel > _MOVED
        clearly_seen = max(sight.error for sight in self.sights[-2:]) < _CLEARLY_SEEN
        if self.poster:
            return moved and clearly_seen
        return moved or clearly_seen or self.last.at - self.first.at >= _STOOD

    @property
    def near_edge(self) -> bool:
        return bool(np.mean(self.window.visible) < _CLEAR_OF_EDGE)

    def expected(self, at: float) -> Location:
        return Location(self.last.location.landmarks + self.velocity * min(at - self.last.at, _LONGEST_GUESS))

    def goes_on(self, window: Window, likeness: float, in_place: bool) -> bool:
        """Whether `window` shows this face, and not somebody else's.

        Likeness wavers on a small or cut face, and says nothing in deep shadow. So less is asked
        of a face that is `in_place`: where this one was expected, with no other near by.
        """
        if in_place and min(window.brightness, self.window.brightness) < _DEEP_SHADOW:
            return True
        # A large face can be doubted freely, since its pieces rejoin reliably.
        waver = float(np.interp(self.last.location.unit, (20, 45), (0.6, 0.17)))
        least = max(self.usual_likeness - waver, 0.1 if in_place else 0.4)
        return likeness > least * self.window.in_picture

    def extend(self, shot: Shot, reading: Reading, window: Window, likeness: float) -> list[Sight]:
        """Add a frame. Returns the sights that left the buffer."""
        motion = None
        if self.sights:
            if (
                max(reading.error, self.last.error) > _SURE
                or min(window.in_picture, self.window.in_picture) < 1
            ):
                motion = link(self.window, window)
            step = (reading.location.centre - self.last.location.centre) / max(shot.at - self.last.at, 0.01)
            self.usual_likeness += (likeness - self.usual_likeness) / 2
            self.velocity = step if self.count == 1 else (self.velocity + step) / 2
        self.sights.append(Sight(shot.index, shot.at, reading.location, reading.error, motion))
        self.window, self.missed_since = window, None
        if abs(reading.location.centre - self.last_move.location.centre) > _MOVED * reading.location.unit:
            self.last_move = self.last
        self.count += 1
        self.widest = max(self.widest, reading.location.box.width)
        if len(self.sights) < _BUFFER:
            return []
        final = align_jointly(self.sights)[: _BUFFER // 2]
        del self.sights[: _BUFFER // 2]
        self.kept = [kept for kept in self.kept if kept.index >= self.sights[0].index]
        return final

    def consider(self, shot: Shot, reading: Reading, least_wanted: float) -> None:
        """Keep this frame's pixels if its face is among the best."""
        worth = worth_of(reading)
        if worth >= (least_wanted if len(self.kept) < _KEPT_FACES else self.kept[-1].worth):
            self.kept.append(Kept(shot.index, shot.patch(reading.location), reading.covered, worth))
            self.kept = sorted(self.kept, key=lambda kept: -kept.worth)[:_KEPT_FACES]

    def faces(self, reduction: float, at_most: int | None = None) -> list[Face]:
        """The kept frames that could be aligned, best first."""
        sights = {sight.index: sight for sight in align_jointly(self.sights)}
        aligned = [kept for kept in self.kept if sights[kept.index].aligned]
        return [kept.face(sights[kept.index], reduction) for kept in aligned[:at_most]]

    def portrait(self, reduction: float) -> Face:
        """The best kept frame, however roughly aligned."""
        best = self.kept[0]
        return best.face(next(sight for sight in self.sights if sight.index == best.index), reduction)
