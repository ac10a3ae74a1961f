"""One camera in the hands of one alignment worker: its stage, its next entry and its checkpoints."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import Struct
from prometheus_client import Counter, Gauge, Histogram

from portico.alignment.advice.adviser import Adviser
from portico.alignment.preview import draw_preview
from portico.alignment.stage import AlignmentStage
from portico.bus.cameras import publish_preview
from portico.bus.connection import Bus, entry_time
from portico.bus.dead_letters import CRASHED, MAX_TRIES, reason_for, set_aside
from portico.bus.feed import BACKLOG_SECONDS
from portico.bus.frames import Entry, Ownership, skip_live
from portico.bus.health import note_shedding
from portico.bus.membership import Membership, Pulse
from portico.bus.messages import End, Frame, FromCapture, TrackClosed, TrackMessage
from portico.errors import InputError, UnavailableError
from portico.fair_share import MAX_LAG, FairShare
from portico.metrics import LATENCY_BUCKETS, STAGE_SECONDS, Shedding, count_lost
from portico.packing import pack, unpack
from portico.vision.engine import Engine

SILENCE = 5.0  # seconds without a message before tracks are closed; a still camera ticks every 2 s
_LONGEST_BLIND = 2.5  # seconds between live messages, after which somebody else may stand in the same place
_CHECKPOINT_SECONDS = 1.0
_BATCH_SECONDS = 0.1  # nobody waits at a file's door, so its output shares checkpoints
_PREVIEW_SECONDS = 0.15
_START = b"0-0"

_OPEN_TRACKS = Gauge("portico_open_tracks", "Tracks that are open.", ["camera"])
_TRACKS = Counter("portico_tracks_total", "Tracks that were closed.", ["camera"])
_ALIGNMENTS = Counter("portico_alignments_total", "Frames of tracks, by outcome.", ["camera", "outcome"])
_LAG = Histogram(
    "portico_frame_lag_seconds",
    "From sending a live frame to its alignment.",
    ["camera"],
    buckets=LATENCY_BUCKETS,
)


class Checkpoint(Struct, frozen=True):
    model: str
    stage: bytes
    open_tracks: int
    ending: End | None  # what closes the tracks if no more comes
    failing: bool  # the last message was set aside


@dataclass(frozen=True, slots=True)
class Usage:
    """What a worker's cameras take of it, and of recognition."""

    seconds: FairShare = field(default_factory=FairShare)
    faces: FairShare = field(default_factory=FairShare)


class FencedError(Exception):
    """Another worker has the camera now."""


class StageError(Exception):
    """The stage failed on a message, so its state is not to be trusted."""


class OwnedCamera:
    """Output leaves only together with a checkpoint, so a successor neither repeats nor misses any."""

    def __init__(
        self, bus: Bus, name: str, engine: Engine, membership: Membership, usage: Usage, failure: str = ""
    ) -> None:
        self.name = name
        self.next: Entry | None = None
        self.done_up_to = _START
        self.settled: set[str] = set()
        self.previewed = False
        self.lag = 0.0
        self._bus, self._engine, self._model, self._failure = bus, engine, membership.model, failure
        self._ownership, self._usage = Ownership(bus, name, membership.name), usage
        self._output: list[bytes] = []
        self._commit_at: float | None = None
        self._preview_at = self._silence = 0.0
        self._listened_at = time.monotonic()
        self._seen_at = math.inf  # when the entry worked on last was added, by Redis's clock
        self._catching_up_until: float | None = None
        # Replayed entries are committed one by one, which singles out any that kills its worker.
        self._replaying = self._ownership.waiting
        self._suspect = self._ownership.tries > MAX_TRIES
        self._stage, self._failing = AlignmentStage(engine), False
        self._adviser = Adviser(bus, name, engine)
        self._ending: End | None = None
        self._restore(self._ownership.state)
        _TRACKS.labels(name)  # series start at 0, or Prometheus would miss their first rise
        self._late = Shedding(name, "late", "alignment or recognition cannot keep up")
        self._take_stock()

    def receive(self, entry: Entry | None) -> None:
        """Silence counts only time in which the stream was listened to, not time in which Redis was away."""
        now = time.monotonic()
        self._silence = 0 if entry else self._silence + min(now - self._listened_at, 1)
        self.next, self._listened_at, self.lag = entry, now, 0

    @property
    def can_wait(self) -> bool:
        """Whether its next entry is a file's."""
        return self.next is not None and self.next.kind != "live"

    def slack(self, pulse: Pulse) -> float:
        """How much longer the next entry may wait. A backlog found on taking over is allowed for."""
        if self.next is None or self.can_wait:
            return math.inf
        self.lag, now = pulse.age(self.next.id), time.monotonic()
        if self._catching_up_until is None:
            self._catching_up_until = now + 2 * min(self.lag, BACKLOG_SECONDS)
        return MAX_LAG + max(self._catching_up_until - now, 0) / 2 - self.lag

    def tend(self, pulse: Pulse) -> None:
        """All that cannot wait for the camera's turn."""
        self._commit_if_due()
        if (slack := self.slack(pulse)) < 0:
            # With a margin, or the frame after would be fetched only to be shed too.
            self._shed(until=pulse.now() - (self.lag + slack) + MAX_LAG / 2)
        if self._silence > SILENCE and self._ending and self.open_tracks:
            self._silence = 0
            if self._ending.source == "live" or not self._ownership.is_captured():
                self.close_tracks()
                self.commit()

    def advance(self) -> None:
        """Work on the next entry."""
        if self.next:
            began = time.thread_time()
            self._take(self.next)
            self._move_past(self.next.id, 1)
            self._commit_if_due()
            self._usage.seconds.charge(self.name, time.thread_time() - began)

    def close_tracks(self) -> None:
        if self._ending and self.open_tracks:
            try:
                self._process(self._ending)
            except StageError as error:
                self._start_afresh(str(error))

    def commit(self) -> None:
        tracks = self.open_tracks
        state = Checkpoint(self._model, self._stage.checkpoint(), len(tracks), self._ending, self._failing)
        self._commit_at = 0  # so that nothing else happens until a failed commit has been repeated
        if not self._ownership.commit(pack(state), self.done_up_to, self._output, tracks):
            raise FencedError
        # All that is done has left the stream, whose ids go back if the clock does.
        self._output, self._commit_at, self.done_up_to = [], None, _START

    def hand_over(self) -> None:
        self.commit()
        self._ownership.release()

    def forget(self) -> None:
        _OPEN_TRACKS.remove(self.name)
        self._usage.seconds.forget(self.name)
        self._usage.faces.forget(self.name)

    def _restore(self, data: bytes | None) -> None:
        if data is None:
            return
        try:
            saved: Checkpoint = unpack(data, Checkpoint)
            if saved.model != self._model:
                count_lost("tracks", saved.open_tracks, "they were begun with another model")
                return
            self._stage = AlignmentStage(self._engine, saved.stage)
        except InputError as error:
            set_aside(self._bus, "frames", b"checkpoint", b"", f"camera {self.name}: {error}")
        else:
            self._ending, self._failing = saved.ending, saved.failing

    def _shed(self, until: float) -> None:
        skipped = skip_live(self._bus, self.name, self.done_up_to, until)
        self._late.count(skipped.frames)
        self._usage.seconds.note_shed(self.name, skipped.frames)
        self._usage.faces.note_shed(self.name, skipped.frames)
        self._move_past(skipped.position, skipped.entries)
        if until - self._seen_at > _LONGEST_BLIND:
            self.close_tracks()
        if self._late.is_heavy():
            note_shedding(self._bus, self.name)

    def _move_past(self, position: bytes, entries: int) -> None:
        self.next, self.done_up_to, self._suspect = None, position, False
        self._commit_within(0 if self._replaying > 0 else _CHECKPOINT_SECONDS)
        self._replaying -= entries

    def _take(self, entry: Entry) -> None:
        if entry.kind == "flush":
            self._commit_within(0)
            return
        if self._suspect:
            self._give_up_on(entry)
            return
        try:
            message: FromCapture = unpack(entry.payload, FromCapture)
        except InputError as error:
            set_aside(self._bus, "frames", entry.id, entry.payload, f"camera {self.name}: {error}")
            return
        live, self._seen_at = entry.kind == "live", entry_time(entry.id)
        if live and self._ending and message.at - self._ending.at > _LONGEST_BLIND:
            self.close_tracks()
        if live and isinstance(message, Frame):
            _LAG.labels(self.name).observe(self.lag)
            self._late.keep()
        self._process(message, urgent=live)
        if self.previewed and isinstance(message, Frame):
            self._show(message)

    def _process(self, message: FromCapture, *, urgent: bool = True) -> None:
        try:
            with STAGE_SECONDS.labels("alignment").time():
                results = self._stage.process(message, self.settled)
        except Exception as error:  # the boundary: no message may stop a camera for good
            raise StageError(reason_for(error)) from error
        self._ending = End(
            camera=message.camera,
            opening=message.opening,
            at=message.at,
            source=message.source,
            sent_at=message.sent_at,
            reason="no more frames came",
        )
        self._failing = False
        output = [result for result in results if isinstance(result, TrackMessage)]
        self._usage.faces.charge(self.name, sum(len(result.faces) for result in output))
        self._output += map(pack, output)
        if self._output:
            self._commit_within(0 if urgent else _BATCH_SECONDS)
            _TRACKS.labels(self.name).inc(sum(isinstance(result, TrackClosed) for result in results))
        self._adviser.note(message, results, self.settled)
        self._take_stock()

    def _take_stock(self) -> None:
        self.open_tracks = self._stage.open_tracks
        self.settled.intersection_update(self.open_tracks)
        _OPEN_TRACKS.labels(self.name).set(len(self.open_tracks))
        for outcome in ("aligned", "failed"):
            _ALIGNMENTS.labels(self.name, outcome).inc(self._stage.alignments.pop(outcome, 0))

    def _give_up_on(self, entry: Entry) -> None:
        reason = f"camera {self.name}: {self._failure or CRASHED}"
        set_aside(self._bus, "frames", entry.id, entry.payload, reason)
        if self._failing:  # twice in a row: the fault is in the state, not in the messages
            self._start_afresh(reason)
        self._failing = True

    def _start_afresh(self, cause: str) -> None:
        count_lost("tracks", len(self.open_tracks), cause)
        self._stage = AlignmentStage(self._engine)
        self._take_stock()

    def _show(self, frame: Frame) -> None:
        if time.monotonic() >= self._preview_at:
            self._preview_at = time.monotonic() + _PREVIEW_SECONDS
            boxes = {track: self.open_tracks[track] for track in self._stage.tracks_in_view}
            with suppress(UnavailableError):  # the next read will notice, if it matters
                publish_preview(self._bus, self.name, draw_preview(frame, boxes))

    def _commit_within(self, seconds: float) -> None:
        at = time.monotonic() + seconds
        self._commit_at = at if self._commit_at is None else min(at, self._commit_at)

    def _commit_if_due(self) -> None:
        if self._commit_at is not None and time.monotonic() >= self._commit_at:
            self.commit()
