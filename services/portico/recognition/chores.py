"""What else passes between Redis and the database. Each chore is harmless if several workers do it."""

import time
from collections import deque
from datetime import UTC, datetime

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
from portico.relay import relay
from portico.store import Store

_REPORT_SECONDS = 10  # the store takes 30 s without a report for an outage
_MAX_UNSTORED = 36_000  # an hour of 100 cameras


class Courier:
    """Takes events and zones to Redis, and the cameras' states to the database."""

    def __init__(self, store: Store, bus: Bus) -> None:
        self._store, self._bus = store, bus
        self._noted: dict[str, tuple[str, float]] = {}  # each camera's last status, and when it was noted
        self._unstored: deque[tuple[float, CameraState]] = deque(maxlen=_MAX_UNSTORED)

    def make_round(self) -> None:
        self._note_states()
        mirror_zones(self._bus, self._store.cameras.zones())
        if last_relayed(self._bus) != self._store.events.head():
            relay(self._store, self._bus)
        self._store_states()

    def expire(self) -> None:
        self._store.expire()
        relay(self._store, self._bus)  # which drops the stream's old events

    def _note_states(self) -> None:
        """This goes on while the database is away, so that the wait is not taken for a camera's silence."""
        for state in camera_states(self._bus):
            status, at = self._noted.get(state.camera, ("", 0))
            if state.status != status or (status == "up" and time.monotonic() - at > _REPORT_SECONDS):
                self._unstored.append((state.heard_at if state.status == "up" else state.since, state))
                self._noted[state.camera] = state.status, time.monotonic()
            elif state.status != "up" and time.time() - state.heard_at > STATE_LIFE:
                drop_state(self._bus, state.camera)
                del self._noted[state.camera]

    def _store_states(self) -> None:
        changes = pending_reports(
            self._bus
        )  # read after the states, so that none of those overtakes a change
        reports = [*self._unstored, *((change.since, change) for change in changes.values())]
        for at, state in sorted(reports, key=lambda report: report[0]):
            if state.source == "live" and state.status != "starting":
                self._store.cameras.report(
                    state.camera, state.status, datetime.fromtimestamp(at, UTC), state.reason
                )
        self._unstored.clear()
        for entry in changes:
            drop_report(self._bus, entry)
