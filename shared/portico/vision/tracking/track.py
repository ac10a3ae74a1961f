"""A track: one person's walk, made of one or more pieces, and what has been reported of it."""

import math
from dataclasses import dataclass, field
from typing import Literal

from portico.vision.face import Face
from portico.vision.finding.quality import quality
from portico.vision.geometry import Floats
from portico.vision.tracking.joint import Sight

Heading = Literal["approaching", "leaving", "unknown"]

_PAUSE = 0.5  # seconds between updates; for a face that gets no better, ever longer
_CLEARLY_BETTER = 0.1  # in worth, which is about 1 for a good whole face
_NEARLY_AS_GOOD = 0.8  # as a share
_USUAL_UPDATES = 3  # a walk with fewer also sends what it has left at its end
_FIT_TO_SEND = 0.65  # quality; a poorer face waits a little, in case the walk brings a better one
_MAX_UPDATES = 40  # bounds the evidence of somebody who stands there for hours
_CLEAR_GROWTH = 0.12  # of the logarithm of the face's size
_MAX_SIGHTS = 100_000  # 55 minutes of every frame at 30 a second


@dataclass
class Track:
    id: str
    first: Sight
    last: Sight
    portrait: Face  # its best face so far, for rejoining
    widest: float = 0
    closes_at: float | None = None  # set while it is lost from view
    updates: int = 0  # times that it had faces worth reporting
    reports: int = 0  # times that they were still needed
    reported_at: float = 0
    best_reported: float = 0
    portrait_worth: float = 0
    glance: Floats | None = None  # of the portrait, made when first needed
    sights: list[Sight] = field(default_factory=list)  # only where detail is wanted

    @property
    def growth(self) -> float:
        return math.log(self.last.location.unit / self.first.location.unit)

    @property
    def heading(self) -> Heading:
        if abs(self.growth) < _CLEAR_GROWTH:
            return "unknown"
        return "approaching" if self.growth > 0 else "leaving"

    @property
    def least_wanted(self) -> float:
        return _NEARLY_AS_GOOD * self.best_reported

    def wants(self, worth: float, at: float, ending: bool) -> bool:
        """Whether a face this good would add evidence now."""
        if self.updates == 0:
            fit = quality(self.last.location, self.last.error) >= _FIT_TO_SEND
            return ending or fit or at - self.first.at >= 2 * _PAUSE
        if self.updates >= _MAX_UPDATES:
            return False
        if ending:
            return worth > self.best_reported or self.updates < _USUAL_UPDATES
        better = worth > self.best_reported + _CLEARLY_BETTER
        return at - self.reported_at >= _PAUSE * (1 if better else 2**self.updates)

    def reach(self, sight: Sight, width: float) -> None:
        self.last, self.widest = sight, max(self.widest, width)

    def remember(self, face: Face, worth: float) -> None:
        """Light and pose drift, so a newer face is preferred."""
        if worth > _NEARLY_AS_GOOD * self.portrait_worth:
            self.portrait, self.portrait_worth, self.glance = face, worth, None

    def record(self, sights: list[Sight]) -> None:
        self.sights += sights[: _MAX_SIGHTS - len(self.sights)]


@dataclass(frozen=True, slots=True)
class Report:
    """Newly aligned faces of a track, and whether that is the last of it."""

    track: Track
    number: int
    faces: tuple[Face, ...]
    closed: bool
