"""A tracklet: one face followed from frame to frame, without a break."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from portico.vision.exposure import GRAINY
from portico.vision.face import Face, Location
from portico.vision.finding.landmarks import Detection, Window
from portico.vision.finding.quality import merit_of
from portico.vision.finding.texture import likeness
from portico.vision.fusion import mosaic
from portico.vision.tracking.burst import Burst
from portico.vision.tracking.motion import Motion
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.smoothing import link_by_flow, smooth
from portico.vision.view import View

PROOF = 0.37  # seconds in view that make a track: three frames at the usual rate, and one at 2 a second
BEST = 4  # observations whose pixels are held, for the next report or for re-identification
MOVED = 0.25  # eye distances; a still face's landmarks jitter by a fifth of this
CLEARLY_SEEN = 0.09  # expected error, in eye distances

_BUFFER = 32  # observations smoothed together; older ones are final
_SURE = 0.08  # a whole face with a smaller expected error has nothing to gain from other frames
_CLEAR_OF_EDGE = 0.95  # of the window, which is twice as wide as the face
_FIRST_LIKENESS = 0.75  # about that of a face's consecutive frames in the real crowd
_NEAR_AND_SHARP = 0.75  # merit: a whole, frontal face with about 28 pixels between the eyes
_LESS_PROOF = 0.07  # seconds less proof for such a face: one frame at 3 a second is then enough


@dataclass
class Tracklet:
    first: Observation
    observations: list[Observation]  # the latest, as each frame was read alone
    motion: Motion
    window: Window  # of the latest observation
    static_face: Location | None  # one that this may be, since it began at that place
    widest: float
    seen_for: float  # seconds; each frame stands for the time since the one before
    best: list[Observation] = field(default_factory=list)  # with their pixels, by merit
    burst: Burst = field(default_factory=Burst)
    usual_likeness: float = _FIRST_LIKENESS  # of one frame's texture to the next
    missed_since: float | None = None
    track: str | None = None

    @classmethod
    def start(cls, view: View, detection: Detection, static_face: Location | None) -> Self:
        first = Observation(view.index, view.at, detection.location, detection.error)
        motion = Motion.start(first.location, first.error, view.at)
        window, width = detection.window, first.location.box.width
        return cls(first, [first], motion, window, static_face, width, view.interval)

    @property
    def last(self) -> Observation:
        return self.observations[-1]

    @property
    def near_edge(self) -> bool:
        return bool(np.mean(self.window.visible) < _CLEAR_OF_EDGE)

    def is_person(self, min_face: float, proof: float) -> bool:
        """Whether it has shown enough to start a track, or to join one."""
        if not self.best or self.widest < min_face:
            return False
        # On a slow camera a second frame may never come. On any other, it is worth waiting for more.
        lone_and_good = len(self.observations) == 1 and self.best[0].merit >= _NEAR_AND_SHARP
        if self.seen_for < proof - (_LESS_PROOF if lone_and_good else 0):
            return False
        # A poster does not move, though it may seem to while somebody half hides it.
        origin, latest = self.static_face, self.observations[-2:]
        return origin is None or all(
            origin.distance(seen.location) > MOVED and seen.error < CLEARLY_SEEN for seen in latest
        )

    def resume(self, earlier: Motion) -> None:
        """On a slow camera, one frame says nothing of the speed, so that of the walk so far is kept."""
        if len(self.observations) == 1 and earlier.at < self.last.at:
            self.motion = earlier.corrected(self.last.location, self.last.error, self.last.at)

    def rescale(self, across: float, down: float) -> None:
        """Buffered observations stay in their own frame's pixels: the links between them carry the change."""
        self.first, self.motion = self.first.rescaled(across, down), self.motion.rescaled(across, down)
        self.static_face = self.static_face and self.static_face.rescaled(across, down)

    def extend(self, view: View, detection: Detection) -> list[Observation]:
        """Add a frame. Returns the observations that left the buffer."""
        before, location, window = self.last, detection.location, detection.window
        sure = (
            max(detection.error, before.error) <= _SURE
            and min(window.in_picture, self.window.in_picture) == 1
        )
        flow = None if sure else link_by_flow(self.window, window)
        self.motion = self.motion.corrected(location, detection.error, view.at)
        self.usual_likeness += (likeness(self.window.texture, window.texture) - self.usual_likeness) / 2
        self.observations.append(Observation(view.index, view.at, location, detection.error, flow))
        self.window, self.missed_since = window, None
        self.seen_for = view.at - self.first.at + view.interval
        self.widest = max(self.widest, location.box.width)
        if len(self.observations) < _BUFFER:
            return []
        final = smooth(self.observations)[: _BUFFER // 2]
        del self.observations[: _BUFFER // 2]
        self.best = [seen for seen in self.best if seen.index >= self.observations[0].index]
        return final

    def keep_if_good(self, view: View, detection: Detection, least_merit: float) -> None:
        """Hold the latest frame's pixels if its face is among the best, or may be fused."""
        merit = merit_of(detection)
        # A cut face is not worth fusing once its walk has shown much more of it.
        if detection.window.graininess > GRAINY or (detection.window.in_picture < 1 and merit >= least_merit):
            self.burst.extend(view, detection, self.observations[-2:])
        else:
            self.burst = Burst()
        if merit < (least_merit if len(self.best) < BEST else self.best[-1].merit):
            return
        tile = view.cut(self.last.surroundings, 1 / detection.location.face_to_frame.scale)
        self.best.append(replace(self.last, merit=merit).holding(tile, detection.covered))
        self.best = sorted(self.best, key=lambda seen: -seen.merit)[:BEST]

    def portrait(self) -> Face:
        """Its best face, for re-identification."""
        return self.burst.fused() or mosaic([seen.face() for seen in self.smoothed_best()])

    def smoothed_best(self) -> list[Observation]:
        smoothed = {seen.index: seen for seen in smooth(self.observations)}
        return [
            replace(seen, location=smoothed[seen.index].location, error=smoothed[seen.index].error)
            for seen in self.best
        ]
