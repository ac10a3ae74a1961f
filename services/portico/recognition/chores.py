"""What else passes between Redis and the database. Each chore is harmless if several workers do it."""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from threading import Event

from portico.bus.cameras import (
    CameraState,
    camera_states,
    drop_report,
    drop_state,
    mirror_zones,
    pending_reports,
)
from portico.bus.connection import Bus
from portico.bus.events import last_relayed
from portico.bus.keys import STATE_LIFE
from portico.errors import PorticoError
from portico.relay import relay
from portico.store import Store

_REPORT_SECONDS = 10  # the store takes 30 s without a report for an outage

log = logging.getLogger(__name__)


def repeat(chore: Callable[[], None], seconds: float, stop: Event) -> None:
    while True:
        try:
            chore()
        except PorticoError as error:
            log.debug("a chore is put off: %s", error)  # the worker itself says what is away
        except Exception:  # the boundary: retention must not end with its thread
            log.exception("a chore failed")
        if stop.wait(seconds):
            return


class Courier:
    """Takes events and zones to Redis, and the cameras' states to the database."""

    def __init__(self, store: Store, bus: Bus) -> None:
        self._store, self._bus = store, bus
        self._reported: dict[str, tuple[str, float]] = {}  # each camera's last status, and when it was stored

    def make_round(self) -> None:
        mirror_zones(self._bus, self._store.cameras.zones())
        if last_relayed(self._bus) != self._store.events.head():
            relay(self._store, self._bus)
        self._store_states()

    def expire(self) -> None:
        self._store.expire()
        relay(self._store, self._bus)  # which drops the stream's old events

    def _store_states(self) -> None:
        states = camera_states(self._bus)  # read first, so that no change before them is overtaken
        for entry, change in pending_reports(self._bus).items():
            self._report(change, change.since)
            drop_report(self._bus, entry)
        for state in states:
            status, at = self._reported.get(state.camera, ("", 0))
            if state.status != status or (status == "up" and time.monotonic() - at > _REPORT_SECONDS):
                self._report(state, state.heard_at if state.status == "up" else state.since)
            elif state.status != "up" and time.time() - state.heard_at > STATE_LIFE:
                drop_state(self._bus, state.camera)
                del self._reported[state.camera]

    def _report(self, state: CameraState, at: float) -> None:
        if state.source == "live" and state.status != "starting":
            self._store.cameras.report(
                state.camera, state.status, datetime.fromtimestamp(at, UTC), state.reason
            )
        self._reported[state.camera] = state.status, time.monotonic()
