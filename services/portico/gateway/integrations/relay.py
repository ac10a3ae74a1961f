"""Carries the outbox to one receiver: in order, at least once, and from one gateway at a time."""

import logging
import secrets
import threading
import time
from contextlib import suppress
from datetime import datetime
from typing import Protocol

from prometheus_client import Counter, Gauge

from portico.errors import PorticoError, UnavailableError
from portico.store import Store
from portico.store.events import CursorExpiredError, Event, EventType
from portico.store.values import now

log = logging.getLogger(__name__)

# All in seconds.
POLL = 0.1  # between looks at the outbox, which cost a fraction of a millisecond
PATIENCE = 10  # for the whole of a receiver's answer
LEASE, RENEWAL = 20, 2  # a lease outlasts one slow delivery, so that no second gateway repeats it
FIRST_RETRY, LAST_RETRY = 0.5, 30

DELIVERIES = Counter("portico_deliveries", "Attempts to deliver, by outcome.", ["receiver", "outcome"])
FAILING = Gauge("portico_delivery_failing", "1 while the last attempt failed.", ["receiver"])
BACKLOG = Gauge("portico_delivery_backlog_events", "Events still to be delivered.", ["receiver"])


class Receiver(Protocol):
    """Its methods raise UnavailableError when they fail, with a message that holds no secret."""

    name: str
    fresh_for: float
    recordings: bool  # whether it wants their `identified`, which it might take for somebody at the door
    types: tuple[EventType, ...]  # of the events that it wants; empty is all

    def tend(self) -> None:
        """Connect, and do any upkeep. Called before each event, and while there is none."""

    def send(self, event: Event, lifetime: float | None) -> None:
        """`lifetime` is the seconds within which the event must arrive, if it can go stale."""

    def close(self) -> None:
        """Let go of the connection. `tend` opens another."""


class Relay:
    def __init__(self, receiver: Receiver, store: Store) -> None:
        self._receiver = receiver
        self._events = store.events
        self._holder = secrets.token_hex(8)
        self._cursor: int | None = None  # None while another gateway has the lease
        self._renew_at = self._retry_at = self._pause = 0.0
        self._problem: str | None = None
        self._unconfirmed = False  # the last send failed: skipping its event later shows no recovery
        self._failing, self._backlog = FAILING.labels(receiver.name), BACKLOG.labels(receiver.name)
        self._delivered, self._failed, self._late = (
            DELIVERIES.labels(receiver.name, outcome) for outcome in ("delivered", "failed", "late")
        )

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                if self._has_turn() and time.monotonic() >= self._retry_at and self._deliver_next():
                    continue
            except Exception as error:  # noqa: BLE001 - the thread's boundary: were it to die, no alert would fire
                self._back_off(error)
            stop.wait(POLL)
        self._receiver.close()
        with suppress(UnavailableError):  # then the lease just runs out
            self._events.release(self._receiver.name, self._holder)

    def _has_turn(self) -> bool:
        if time.monotonic() >= self._renew_at:
            self._cursor, self._renew_at = None, time.monotonic() + RENEWAL
            self._cursor = self._events.claim(self._receiver.name, self._holder, LEASE)
            if self._cursor is None:
                self._receiver.close()
                self._failing.set(0)
                self._backlog.set(0)
        return self._cursor is not None

    def _deliver_next(self) -> bool:
        """Each attempt reads its event anew, so a retry never sends what has been erased meanwhile."""
        head = self._events.head()
        event = None if head == self._cursor else self._next_event()
        self._backlog.set(max(head - event.seq, 0) + 1 if event else 0)
        self._receiver.tend()
        if event:
            self._send(event)
            self._advance(event.seq)
        elif head != self._cursor:  # all in between were unwanted or erased
            self._advance(head)
        if self._problem and not self._unconfirmed:
            log.info("delivery to %s works again", self._receiver.name)
            self._problem, self._pause = None, 0
            self._failing.set(0)
        return event is not None

    def _next_event(self) -> Event | None:
        try:
            return next(iter(self._events.after(self._cursor, 1, self._receiver.types)), None)
        except CursorExpiredError:
            log.error("events expired before %s took them; going on from the oldest", self._receiver.name)
            self._advance(self._events.floor())
            return self._next_event()

    def _send(self, event: Event) -> None:
        replayed = event.type == "identified" and event.data.get("source") == "file"
        if replayed and not self._receiver.recordings:
            return
        lifetime = self._receiver.fresh_for - _age(event) if event.type == "identified" else None
        if lifetime is not None and lifetime <= 0:
            self._late.inc()  # the passage that follows it says who it was
        else:
            self._unconfirmed = True
            self._receiver.send(event, lifetime)
            self._unconfirmed = False
            self._delivered.inc()

    def _advance(self, seq: int) -> None:
        self._events.advance(self._receiver.name, self._holder, seq)
        self._cursor = seq

    def _back_off(self, error: Exception) -> None:
        self._receiver.close()
        self._failed.inc()
        self._failing.set(1)
        self._pause = min(max(2 * self._pause, FIRST_RETRY), LAST_RETRY)
        self._retry_at = time.monotonic() + self._pause
        # A foreign message might quote a URL or a name.
        problem = str(error) if isinstance(error, PorticoError) else f"unexpected {type(error).__name__}"
        if problem != self._problem:
            log.warning("delivery to %s failed, and will be retried: %s", self._receiver.name, problem)
        self._problem = problem


def _age(event: Event) -> float:
    """From when the person was seen; but a recording that is read fast has times in the future."""
    return (now() - min(datetime.fromisoformat(event.data["at"]), event.stored_at)).total_seconds()
