"""A camera's second, small stream, which is decoded so that the large one need not be."""

import logging
import math
import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Self

from msgspec.structs import replace

from portico.bus.cameras import Zone
from portico.bus.messages import Frame
from portico.capture.freezing import FreezeDetector
from portico.capture.live import Connection
from portico.capture.retries import Retries
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage, watch_of
from portico.errors import PorticoError

_STALE_AFTER = 1.0  # seconds since its last picture was read
_STIRS_FOR = 1.0  # seconds after motion

log = logging.getLogger(__name__)


class Substream:
    """A sign for `Standby`. While it is down the camera is still watched, at a higher cost."""

    def __init__(self, source: Source, zone: Callable[[], Zone], stop: Event) -> None:
        self._source, self._zone, self._stop = source, zone, stop
        self._seen_at = self._moved_at = -math.inf
        self._fault = ""  # as last logged
        self._thread = Thread(target=self._follow, name=source.name, daemon=True)

    @property
    def is_clear(self) -> bool:
        return abs(time.time() - self._seen_at) < _STALE_AFTER

    @property
    def stirs(self) -> bool:
        return time.monotonic() - self._moved_at < _STIRS_FOR

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._stop.is_set():  # otherwise the worker is failing, and about to set it
            self._thread.join()

    def _follow(self) -> None:
        retries = Retries()
        while not self._stop.is_set():
            began, error = time.time(), None
            try:
                self._watch()
            except PorticoError as failure:
                error = failure
                if str(error) != self._fault:
                    log.warning("%s is down, so more is decoded: %s", self._source.name, error)
                self._fault = str(error)
            except Exception:  # the boundary: whatever a camera sends, it is tried again
                log.exception("%s could not be read", self._source.name)
            seconds_up, self._seen_at = self._seen_at - began, -math.inf
            self._stop.wait(retries.wait_after(error, seconds_up))

    def _watch(self) -> None:
        source, freezing = self._source, FreezeDetector()
        stage = CaptureStage(source.name, source.camera, watch_of(source.camera), "live")
        for raw in map(freezing.follow, Connection(source, self._stop, self._note_shed).frames()):
            stage.watch = replace(stage.watch, zone=self._zone())
            message = stage.process(raw)
            if isinstance(message, Frame) and message.changed:
                self._moved_at = time.monotonic()
                freezing.note_motion()
            if raw.decode() is not None and not freezing.frozen_for:
                self._seen_at, self._fault = raw.read_at, ""

    def _note_shed(self, _: int) -> None:
        self._seen_at = -math.inf
