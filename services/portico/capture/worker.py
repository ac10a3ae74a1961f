"""The capture worker: one thread for each source, from its frames to its stream."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from pathlib import Path
from threading import Event

from msgspec.structs import replace
from prometheus_client import Counter, Gauge

from portico.bus.connection import connect
from portico.bus.feed import Feed
from portico.bus.messages import Frame, FromCapture
from portico.capture.freezing import FROZEN, FreezeDetector
from portico.capture.hardware import hardware_for
from portico.capture.live import Connection
from portico.capture.pace import Pace
from portico.capture.raw import RawFrame, undecoded
from portico.capture.recordings import open_recording
from portico.capture.retries import Retries
from portico.capture.sources import Source
from portico.capture.stage import IDLE_TICK_EVERY, CaptureStage, watch_of
from portico.capture.substream import Substream
from portico.capture.turns import Cores, Turn, usable_cores
from portico.errors import PorticoError, UnavailableError
from portico.metrics import STAGE_SECONDS, Shedding
from portico.settings import Settings
from portico.vision.tracking.watch import Watch
from portico.watchdog import Guard

_REPORT_EVERY = 5  # seconds over which the frame rate is measured

_FRAMES = Counter("portico_frames_total", "Frames read from a source.", ["camera"])
_SKIPPED = Counter("portico_frames_skipped_total", "Frames left out by the rate or the gate.", ["camera"])
_UNDECODED = Counter("portico_frames_undecoded_total", "Frames of an empty door, never decoded.", ["camera"])
_UP = Gauge("portico_camera_up", "1 while a live camera delivers pictures.", ["camera"])

log = logging.getLogger(__name__)


def capture(
    sources: Sequence[Source],
    settings: Settings,
    stop: Event,
    *,
    realtime: bool = False,
    start_time: float | None = None,
    every_frame: bool = False,
    detail: bool = False,
) -> bool:
    """Returns once the files have ended and the cameras were stopped: False if a source failed."""
    cores = Cores(usable_cores())

    def run(source: Source) -> bool:
        watch = watch_of(source.camera, every_frame=every_frame, detail=detail)
        paced, workers = source.live or realtime, settings.workers
        feed = Feed(
            bus, source.name, source=source.origin, paced=paced, watch=watch, workers=workers, stop=stop
        )
        turn = Turn(source.name, None if hardware_for(source.camera) else cores)
        reader = _Reader(source, watch, feed, turn, paced, stop)
        try:
            with feed:
                if source.live:
                    reader.follow_camera(settings.home)
                else:
                    reader.play_recording(start_time)
            if feed.lost_frames:
                raise UnavailableError(
                    f"Redis restarted or was away while {source.shown} was read, so passages may be missing: "
                    "run it again"
                )
        except PorticoError as error:
            log.error("%s", error)
            return False
        except Exception:  # the boundary: the pool would keep it quiet until the other sources end
            if source.live:  # only a new worker would read it again
                stop.set()
                raise
            log.exception("%s could not be read", source.name)
            return False
        finally:
            turn.release()
        return True

    with connect(settings) as bus, ThreadPoolExecutor(len(sources)) as threads:
        runs = [threads.submit(run, source) for source in sources]
        while wait(runs, timeout=0.5).not_done:
            pass  # a wait with no time-out would sleep through a signal that another thread received
        return all(done.result() for done in runs)


class _Reader:
    def __init__(
        self, source: Source, watch: Watch, feed: Feed, turn: Turn, paced: bool, stop: Event
    ) -> None:
        self.source, self.watch, self.feed, self.paced, self.stop = source, watch, feed, paced, stop
        self._turn = turn
        self._guard = Guard(f"the reader of {source.name}", at_least=source.camera.read_timeout + 5)
        self._read, self._skipped = _FRAMES.labels(source.name), _SKIPPED.labels(source.name)
        self._undecoded = _UNDECODED.labels(source.name)
        self._sent_at = 0.0
        self._shed = Shedding(source.name, "overload", "capture cannot keep up")
        self._outage: str | None = None  # as last logged
        self._advice: tuple[str, ...] = ()  # what reading the source has shown about its settings

    def play_recording(self, start: float | None) -> None:
        recording, stage = open_recording(self.source), self._new_stage()
        start, pace = time.time() if start is None else start, Pace(self._turn, self.stop, self._count_shed)
        frames = recording.frames(start, pace.admit if self.paced else None, stage)
        try:
            for jumps, stretch in groupby(
                pace.play(frames) if self.paced else frames, lambda _: recording.jumps
            ):
                if jumps:
                    self._end(stage, "its timestamps jump")
                    stage.reopen()
                self._pass_on(stretch, stage, lambda: recording.advice)
                if self.stop.is_set():
                    break
        except PorticoError as error:
            self._end(stage, str(error))
            raise
        if recording.flaw:
            log.warning("%s is %s", self.source.shown, recording.flaw)
        self._end(stage, "stopped" if self.stop.is_set() else recording.flaw)

    def follow_camera(self, home: Path) -> None:
        _UP.labels(self.source.name).set(0)
        small = self.source.substream
        with Substream(small, lambda: self.feed.zone, self.stop) if small else nullcontext() as substream:
            self._keep_connecting(substream, home)

    def _keep_connecting(self, substream: Substream | None, home: Path) -> None:
        retries = Retries()
        while not self.stop.is_set():
            stage, began = self._new_stage(), time.time()
            with self._guard:
                error = self._connect_once(stage, substream, home)
            reason = str(error or "stopped")
            if stage.at:
                self._end(stage, reason)
            if not self.stop.is_set():
                self._report_down(reason)
            self.stop.wait(retries.wait_after(error, seconds_up=stage.at - began))

    def _connect_once(
        self, stage: CaptureStage, substream: Substream | None, home: Path
    ) -> PorticoError | None:
        """Why the connection ended."""
        connection = Connection(self.source, self.stop, self._count_shed, self._turn, home=home)
        try:
            frames = connection.frames(stage, substream, partial(self._note_held, stage))
            self._pass_on(frames, stage, lambda: connection.advice)
        except PorticoError as error:
            return error
        except Exception:  # the boundary: whatever a camera sends, it is tried again
            log.exception("%s could not be read", self.source.name)
            return UnavailableError(f"{self.source.shown} could not be read: the log says why")
        finally:
            self._turn.release()
        return None

    def _new_stage(self) -> CaptureStage:
        return CaptureStage(self.source.name, self.source.camera, self.watch, self.source.origin)

    def _pass_on(
        self, frames: Iterator[RawFrame], stage: CaptureStage, advice: Callable[[], list[str]]
    ) -> None:
        reported, freezing = None, FreezeDetector()
        for raw in frames:
            if self.stop.is_set():
                return
            if (zone := self.feed.zone) != stage.watch.zone:
                stage.watch = replace(stage.watch, zone=zone)
            began = time.perf_counter()
            message = stage.process(freezing.follow(raw), self.paced and self.feed.wants_refresh)
            self._count_kept()
            if raw.decode is undecoded:
                self._undecoded.inc()
            if isinstance(message, Frame):
                STAGE_SECONDS.labels("capture").observe(time.perf_counter() - began)
                if message.changed:
                    freezing.note_motion()
            else:
                self._skipped.inc()
            if message is None:
                continue
            self._turn.release()  # a report may wait for Redis
            if freezing.frozen_for:
                self._report_frozen(freezing.frozen_for)
                reported = None
            elif stage.size and (reported is None or raw.read_at - reported.read_at >= _REPORT_EVERY):
                self._advise(advice())
                self._report_up(stage.size, reported, raw)
                reported = raw
            self._send(message)

    def _note_held(self, stage: CaptureStage) -> None:
        """The camera is alive. Its time stands still, for the held packets may yet show somebody."""
        self._guard.note()
        self.feed.flow.note_picture()
        if time.monotonic() - self._sent_at >= IDLE_TICK_EVERY:
            self._send(stage.tick(time.time()))
            stage.wanted = self.feed.wants_refresh

    def _send(self, message: FromCapture) -> None:
        self._turn.release()  # Redis may keep it waiting
        self._sent_at = time.monotonic()
        self.feed.send(message)

    def _end(self, stage: CaptureStage, reason: str) -> None:
        self._send(stage.end(time.time(), reason))

    def _count_kept(self) -> None:
        self._guard.note()
        self._read.inc()
        self._shed.keep()
        self.feed.flow.note_picture()

    def _count_shed(self, frames: int) -> None:
        self._guard.note()
        self._read.inc(frames)
        self._shed.count(frames)
        if self._shed.is_heavy():
            self.feed.flow.note_overload()

    def _advise(self, advice: list[str]) -> None:
        for words in advice:
            if words not in self._advice:
                log.warning("%s: %s", self.source.name, words)
        self._advice = tuple(advice)

    def _report_up(self, size: tuple[int, int], earlier: RawFrame | None, raw: RawFrame) -> None:
        rate = earlier and round((raw.index - earlier.index) / max(raw.at - earlier.at, 1e-3), 1)
        self.feed.report("up", width=size[0], height=size[1], fps=rate, advice=self._advice)
        if self.source.live and earlier is None:
            log.info("%s is up: %s at %d×%d", self.source.name, self.source.shown, *size)
            _UP.labels(self.source.name).set(1)
            self._outage = None

    def _report_frozen(self, seconds: float) -> None:
        """The connection is kept, since a new one would pass for up until it had proved frozen too."""
        if self._outage != FROZEN:
            self.feed.report("down", FROZEN, lasted=seconds)
            _UP.labels(self.source.name).set(0)
            log.warning("%s is down: %s: %s", self.source.name, self.source.shown, FROZEN)
            self._outage = FROZEN

    def _report_down(self, reason: str) -> None:
        self.feed.report("down", reason)
        _UP.labels(self.source.name).set(0)
        if reason != self._outage:
            log.warning("%s is down, and will be tried again: %s", self.source.name, reason)
            self._outage = reason
