"""The pace at which a track's faces are sent. Each sending costs recognition an embedding or two."""

from dataclasses import dataclass

from portico.vision.finding.quality import quality
from portico.vision.tracking.tracklet import Tracklet

_PAUSE = 0.5  # seconds between updates; for a face that gets no better, ever longer
_CLEARLY_BETTER = 0.1  # in merit, which is about 1 for a good whole face
_NEARLY_AS_GOOD = 0.8  # as a share
_USUAL_UPDATES = 3  # a walk with fewer also sends what it has left at its end
_FIT_TO_SEND = 0.65  # quality; a poorer face waits a little, in case the walk brings a better one
_MOST_BURSTS, _BURST_PAUSE = 6, 0.45  # a poor face's new frames have other noise, so they add evidence
_MAX_UPDATES = 40  # bounds the evidence of somebody who stands there for hours


@dataclass
class Pacing:
    """It is kept even while nothing is sent, so that tracking never depends on when a name was settled."""

    last_at: float  # of the last update, or of the track's start
    updates: int = 0
    best_merit: float = 0

    @property
    def least_merit(self) -> float:
        return _NEARLY_AS_GOOD * self.best_merit

    def is_due(self, tracklet: Tracklet, at: float) -> bool:
        """Whether the tracklet's best faces would add evidence now."""
        if not tracklet.best or self.updates >= _MAX_UPDATES:
            return False
        merit, waited, ending = tracklet.best[0].merit, at - self.last_at, tracklet.missed_since is not None
        if tracklet.burst.frames and self.updates < _MOST_BURSTS:
            return ending or waited >= _BURST_PAUSE
        if self.updates == 0:
            fit = quality(tracklet.last.location, tracklet.last.error) >= _FIT_TO_SEND
            return ending or fit or waited >= 2 * _PAUSE
        if ending:
            return merit > self.best_merit or self.updates < _USUAL_UPDATES
        return waited >= _PAUSE * (1 if merit > self.best_merit + _CLEARLY_BETTER else 2**self.updates)

    def note_update(self, merit: float, at: float) -> None:
        self.last_at, self.updates, self.best_merit = at, self.updates + 1, max(self.best_merit, merit)
