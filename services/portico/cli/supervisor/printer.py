"""Printing a run's events. They are read from the outbox, so that a restart of Redis loses none."""

import logging
import os
import sys
import time
from collections.abc import Collection
from datetime import datetime
from threading import Event, Thread
from typing import Any

from portico.bus.connection import Bus
from portico.bus.events import wait_for_events
from portico.bus.evidence import came_through
from portico.bus.keys import STATE_LIFE
from portico.cli import output
from portico.errors import UnavailableError
from portico.store import Store
from portico.store.events import CursorExpiredError
from portico.worker import RETRY_SECONDS

_LOOK_SECONDS = 0.25
_READER_SECONDS, _LAST_SECONDS = 1, 5  # once told to stop: for one line to be read, and for all that is left

log = logging.getLogger(__name__)


class Printer:
    """It has a thread of its own, and the outbox for a buffer, so a slow reader holds up nothing else."""

    def __init__(self, store: Store, bus: Bus, cameras: Collection[str], stop: Event) -> None:
        self._store, self._bus, self._cameras, self._stop = store, bus, cameras, stop
        self._seq = store.events.head()
        self._interrupted = False  # Redis was away since the last look, and may have forgotten its passages
        self._unwritten = b""
        self._writing_since: float | None = None
        self._failure = ""  # why the last attempt did not print everything
        self._finishing = Event()
        self._thread = Thread(target=self._follow, name="printer", daemon=True)
        self._thread.start()

    def finish(self) -> bool:
        """Print the rest, and tell whether all is out. A reader is waited for until `stop` is set."""
        self._finishing.set()
        while self._thread.is_alive() and not self._stop.is_set():
            self._thread.join(_LOOK_SECONDS)
        deadline = time.monotonic() + _LAST_SECONDS
        while self._thread.is_alive() and not self._is_unread() and time.monotonic() < deadline:
            self._thread.join(_LOOK_SECONDS)
        failure = self._failure
        if self._thread.is_alive():
            failure = "nothing reads the standard output" if self._is_unread() else "the time ran out"
        if failure:
            log.error("not all events were printed, but `portico passages` lists the walks: %s", failure)
        return not failure

    def _is_unread(self) -> bool:
        since = self._writing_since
        return since is not None and time.monotonic() - since > _READER_SECONDS

    def _follow(self) -> None:
        try:
            while not self._finishing.is_set():
                if self._has_news() and not self._try_printing():
                    self._finishing.wait(RETRY_SECONDS)
            self._try_printing()
        except BrokenPipeError:  # as after `| head`
            self._failure = ""
            self._stop.set()

    def _has_news(self) -> bool:
        try:
            return bool(self._failure) or wait_for_events(self._bus, self._seq, _LOOK_SECONDS)
        except UnavailableError:
            self._interrupted = True
            self._finishing.wait(RETRY_SECONDS)
            return False

    def _try_printing(self) -> bool:
        try:
            self._print_new()
        except BrokenPipeError:
            raise
        except (OSError, UnavailableError) as error:
            if not self._failure:
                log.warning("events cannot be printed for now: %s", error)
            self._failure = str(error)
        else:
            self._failure = ""
        return not self._failure

    def _print_new(self) -> None:
        self._flush()
        try:
            while events := self._store.events.after(self._seq):
                for event in events:
                    if self._is_ours(event.data, event.stored_at):
                        line = output.as_line(event.data, _sentence(event.data))
                        self._unwritten = f"{line}\n".encode(sys.stdout.encoding, "backslashreplace")
                    self._seq = event.seq
                    self._flush()
            self._interrupted = False
        except CursorExpiredError:
            self._seq = self._store.events.floor()

    def _flush(self) -> None:
        """Past Python's buffer, which the interpreter would wait for as it exits."""
        try:
            while self._unwritten:
                self._writing_since = time.monotonic()
                self._unwritten = self._unwritten[os.write(sys.stdout.fileno(), self._unwritten) :]
        finally:
            self._writing_since = None

    def _is_ours(self, event: dict[str, Any], stored_at: datetime) -> bool:
        """Another run may share the database, or the Redis."""
        if event["type"] not in ("identified", "passage"):
            return True
        if event["camera"] not in self._cameras:
            return False
        if time.time() - stored_at.timestamp() > STATE_LIFE:  # it waited so long that Redis cannot tell
            return True
        try:
            return self._interrupted or came_through(self._bus, event["id"])
        except UnavailableError:
            self._interrupted = True
            return True


def _sentence(event: dict[str, Any]) -> str:
    match event["type"]:
        case "identified":
            return f"{_clock(event['at'])}  {event['camera']}  {event['person']} is passing"
        case "passage":
            way = {"in": "went in", "out": "went out", "unknown": "passed"}[event["direction"]]
            who = event["person"] or f"Somebody not named ({event['reason'].replace('_', ' ')})"
            return f"{_clock(event['ended_at'])}  {event['camera']}  {who} {way}"
    return f"{event['type']} {event['id']}"


def _clock(at: str) -> str:
    return f"{datetime.fromisoformat(at).astimezone():%H:%M:%S}"
