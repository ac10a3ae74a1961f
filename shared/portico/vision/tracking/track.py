"""A track: one person's walk, made of one or more tracklets."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Literal, Self

from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.tracking.motion import Motion
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.pacing import Pacing
from portico.vision.tracking.tracklet import MOVED, Tracklet

Heading = Literal["approaching", "leaving", "unknown"]

_CLEAR_GROWTH = 0.12  # of the logarithm of the face's size
_MAX_OBSERVATIONS = 100_000  # 55 minutes of every frame at 30 a second


@dataclass
class Track:
    id: str
    first: Observation
    last: Observation
    last_move: Observation  # since which it has stayed in one place
    motion: Motion
    texture: Floats
    pacing: Pacing
    portrait: Face  # its latest good face, for re-identification
    descriptor: Floats | None = None  # of that face, made when needed
    widest: float = 0
    closes_at: float | None = None  # set while it is lost from view
    reports: int = 0
    observations: list[Observation] = field(default_factory=list)  # only where detail is wanted

    @classmethod
    def start(cls, seed: str, tracklet: Tracklet) -> Self:
        """Its id follows from where it began, so that a replay gives the same one."""
        first = tracklet.first
        name = hashlib.sha256(f"{seed}/{first.index}/{first.location.centre:.0f}".encode()).hexdigest()[:24]
        return cls(
            name,
            first,
            first,
            first,
            tracklet.motion,
            tracklet.window.texture,
            Pacing(first.at),
            tracklet.best[0].face(),
        )

    @property
    def heading(self) -> Heading:
        growth = math.log(self.last.location.unit / self.first.location.unit)
        if abs(growth) < _CLEAR_GROWTH:
            return "unknown"
        return "approaching" if growth > 0 else "leaving"

    def follow(self, tracklet: Tracklet) -> None:
        self.last, self.motion, self.texture = tracklet.last, tracklet.motion, tracklet.window.texture
        self.widest, self.closes_at = max(self.widest, tracklet.widest), None
        if self.last_move.location.distance(self.last.location) > MOVED:
            self.last_move = self.last

    def record(self, observations: list[Observation]) -> None:
        self.observations += observations[: _MAX_OBSERVATIONS - len(self.observations)]

    def rescale(self, across: float, down: float) -> None:
        self.first, self.last, self.last_move = (
            seen.rescaled(across, down) for seen in (self.first, self.last, self.last_move)
        )
        self.motion = self.motion.rescaled(across, down)


@dataclass(frozen=True, slots=True)
class Report:
    """Newly aligned faces of a track, and whether that is the last of it."""

    track: Track
    number: int
    faces: tuple[Face, ...]
    closed: bool
    fused: Face | None = None  # of a burst; good faces need none
