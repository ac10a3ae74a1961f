"""Surveys a camera from what goes into its alignment stage and what comes out. It changes neither."""

import statistics
from collections import Counter, deque
from collections.abc import Container, Iterable
from dataclasses import dataclass

from portico.alignment.advice.flaws import Survey, SurveyedWalk
from portico.alignment.advice.straightening import Straightening, Tryout, try_straightening
from portico.alignment.stage import view_of
from portico.bus.messages import Frame, FromAlignment, FromCapture, TrackClosed, TrackMessage
from portico.settings.cameras import ENOUGH_PASSAGES
from portico.vision.engine import Engine
from portico.vision.fusion import mosaic
from portico.vision.geometry import Box
from portico.vision.naming.conditions import CLEAR, clarity_of, measure

_LATEST_WALKS, _LATEST_TRYOUTS, _LATEST_RATES = 40, 8, 30
_MOST_TRYOUTS = 0.75  # the share that has to agree on a straightening
_SLOWING = 1.5  # each pause between tryouts over the one before
_STILL = 2.5  # seconds without a frame, across which the rate is not measured: cameras may idle slowly


@dataclass(frozen=True, slots=True)
class Patience:
    """How much must be seen before it counts, and the seconds of motion from one tryout to the next."""

    walks: int
    tryouts: int
    first_pause: float
    longest_pause: float


BRIEF_LOOK = Patience(walks=1, tryouts=3, first_pause=0.25, longest_pause=0.25)
ALL_DAY = Patience(walks=ENOUGH_PASSAGES, tryouts=4, first_pause=0.8, longest_pause=30)


class Surveyor:
    def __init__(self, engine: Engine, patience: Patience) -> None:
        self._engine, self._patience = engine, patience
        self._opening, self._picture = "", Box(0, 0, 0, 0)
        self._last: tuple[int, float] | None = None  # the latest frame's index and time
        self._rates: deque[float] = deque(maxlen=_LATEST_RATES)
        self._walks: deque[SurveyedWalk] = deque(maxlen=_LATEST_WALKS)
        self._clear: dict[str, bool] = {}  # of the open tracks that have had an aligned face
        self._with_faces: deque[Tryout] = deque(maxlen=_LATEST_TRYOUTS)
        self._faceless: deque[float] = deque(maxlen=_LATEST_TRYOUTS)  # brightness, since the last face
        self._pause = self._wait = patience.first_pause

    def note(
        self, message: FromCapture, results: Iterable[FromAlignment], settled: Container[str] = ()
    ) -> None:
        """`settled` tracks have their name, so they were clear enough."""
        if isinstance(message, Frame):
            self._note_frame(message)
        for result in results:
            if isinstance(result, TrackMessage):
                self._note_track(result, result.track in settled)

    def survey(self) -> Survey:
        enough = self._patience
        widths = [tryout.face_width for tryout in self._with_faces if tryout.face_width]
        untracked = len(widths) >= enough.tryouts and not self._walks and not self._clear
        return Survey(
            fps=statistics.median(self._rates) if len(self._rates) >= 2 * enough.tryouts else None,
            walks=tuple(self._walks) if len(self._walks) >= enough.walks else (),
            straightening=self._straightening(),
            untracked_width=max(widths) if untracked else None,
            faceless_brightness=max(self._faceless) if len(self._faceless) >= enough.tryouts else None,
        )

    def _note_frame(self, frame: Frame) -> None:
        if frame.opening != self._opening:  # perhaps with new settings
            self._opening, self._last, self._pause = frame.opening, None, self._patience.first_pause
            self._wait = min(self._wait, self._pause)
            self._with_faces.clear()
        self._picture = Box(0, 0, *frame.luma.shape[::-1]).scaled(frame.reduction)
        if self._last:
            frames, seconds = frame.index - self._last[0], frame.at - self._last[1]
            if frame.changed and seconds > 0 and (seconds < _STILL or frames == 1):
                self._rates.append(frames / seconds)
        self._last = frame.index, frame.at
        # Only time in motion counts, so that tryouts fall at any point of a walk, and never on an empty room.
        self._wait -= frame.interval if frame.changed else 0
        if self._wait <= 0 and frame.changed:
            self._note_tryout(try_straightening(self._engine.finder, view_of(frame)))

    def _note_tryout(self, tryout: Tryout) -> None:
        """Tryouts grow rare, except while one suggests a straightening that is not yet agreed."""
        if tryout.saw_a_face:
            self._with_faces.append(tryout)
            self._faceless.clear()
        else:
            self._faceless.append(tryout.brightness)
        if tryout.better and not self._straightening():
            self._pause = self._patience.first_pause
        else:
            self._pause = min(_SLOWING * self._pause, self._patience.longest_pause)
        self._wait = self._pause

    def _note_track(self, message: TrackMessage, settled: bool) -> None:
        self._faceless.clear()
        track = message.track
        if settled or (message.faces and not self._clear.get(track)):
            self._clear[track] = settled or clarity_of(measure(mosaic(message.faces))) >= CLEAR
        if isinstance(message, TrackClosed):
            boxes = [Box(*sighting.box) for sighting in message.sightings or ()]
            shown = max((box.shared_area(self._picture) / box.area for box in boxes), default=1)
            poor = not self._clear.pop(track, True)
            seconds = message.ended_at - message.started_at
            self._walks.append(SurveyedWalk(message.face_width, seconds, poor, shown, named=settled))

    def _straightening(self) -> Straightening | None:
        votes = Counter(straightening for tryout in self._with_faces for straightening in tryout.better)
        needed = max(self._patience.tryouts, _MOST_TRYOUTS * len(self._with_faces))
        return next((straightening for straightening, count in votes.most_common(1) if count >= needed), None)
