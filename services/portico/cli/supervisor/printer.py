"""Printing a run's events. They are read from the outbox, so that a restart of Redis loses none."""

import os
import sys
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from threading import Event
from typing import Any

from portico.bus.connection import Bus
from portico.bus.events import wait_for_events
from portico.bus.evidence import came_through
from portico.cli import output
from portico.errors import UnavailableError
from portico.store import Store
from portico.store.events import CursorExpiredError
from portico.worker import RETRY_SECONDS


class _Printer:
    def __init__(self, store: Store, bus: Bus, cameras: Collection[str], stop: Event) -> None:
        self._store, self._bus, self._cameras, self._stop = store, bus, cameras, stop
        self._seq = store.events.head()
        self._interrupted = False  # Redis was away since the last look, and may have forgotten its passages

    def follow(self) -> None:
        while not self._stop.is_set():
            try:
                if wait_for_events(self._bus, self._seq):
                    self.print_new()
            except UnavailableError:
                self._interrupted = True
                self._stop.wait(RETRY_SECONDS)

    def print_new(self) -> None:
        try:
            while events := self._store.events.after(self._seq):
                for event in events:
                    if self._is_ours(event.data):
                        output.emit(event.data, _sentence(event.data))
                    self._seq = event.seq
            self._interrupted = False
        except CursorExpiredError:
            self._seq = self._store.events.floor()
        except BrokenPipeError:  # as after `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self._stop.set()

    def _is_ours(self, event: dict[str, Any]) -> bool:
        """Another run may share the database, or the Redis."""
        if event["type"] not in ("identified", "passage"):
            return True
        if event["camera"] not in self._cameras:
            return False
        try:
            return self._interrupted or came_through(self._bus, event["id"])
        except UnavailableError:
            self._interrupted = True
            return True


@contextmanager
def printing_events(store: Store, bus: Bus, cameras: Collection[str], stop: Event) -> Iterator[None]:
    """Events are printed as they come until `stop` is set, and the rest on leaving."""
    printer = _Printer(store, bus, cameras, stop)
    with ThreadPoolExecutor(1) as thread:
        following = thread.submit(printer.follow)
        following.add_done_callback(lambda _: stop.set())
        try:
            yield
        finally:
            stop.set()
    following.result()
    printer.print_new()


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
