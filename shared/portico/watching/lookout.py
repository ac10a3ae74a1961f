"""Looks at the pipeline twice a second, keeps the status, and stores the outages."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from prometheus_client import REGISTRY, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from portico.bus.cameras import CAPTURE_GONE, STALL_SECONDS, Problem
from portico.bus.connection import Bus
from portico.bus.health import Health, read_health
from portico.errors import PorticoError
from portico.settings.cameras import Camera
from portico.store import Store
from portico.store.cameras import SILENCE, StoredState
from portico.store.values import now
from portico.watching.logbook import Logbook, LogbookEntry, Round
from portico.watching.status import Status, summarise
from portico.worker import repeating

DATABASE_STALLED = "the database is locked, full or away"
NOT_STARTED = "it is in the settings, and no capture worker has started it"
ROUND_SECONDS = 0.5
_LONGEST_ROUND = 3 * STALL_SECONDS  # Redis and the database have each been given up on by then

# Both go on while the host sleeps: the first is Linux's, and the second does so on macOS.
_UPTIME = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class Lookout(Collector):
    """Any number may run, on any hosts, and each stores only the cameras that it has seen in its own Redis.

    No clock orders their reports: one is stored only if no other was since before its look began.
    """

    def __init__(self, store: Store, bus: Bus, configured: Mapping[str, Camera]) -> None:
        self._store, self._bus = store, bus
        self._configured = {name for name, camera in configured.items() if _is_live(camera)}
        self._logbooks: dict[str, Logbook] = {}
        self._unreachable: set[str] = set()  # the cameras that this one has stored as cut off from Redis
        self._status = summarise({}, Problem("capture", "Portico is starting"))
        self._status_at = time.monotonic()
        self._looked_at = time.clock_gettime(_UPTIME)
        self._asked_at: float | None = None  # while the database has yet to answer
        self._delayed_at: float | None = None  # when it last failed or stalled, until a round has gone well

    def status(self) -> Status:
        """As of the latest round. It never waits."""
        status, asked_at = self._status, self._asked_at
        if self._delayed_at or (asked_at and time.monotonic() - asked_at > STALL_SECONDS):
            return summarise(dict.fromkeys(status.cameras), Problem("database", DATABASE_STALLED))
        if time.monotonic() - self._status_at > _LONGEST_ROUND:
            return summarise(
                dict.fromkeys(status.cameras), Problem("pipeline", "Portico's checks have stalled")
            )
        return status

    def collect(self) -> Iterable[Metric]:
        family = GaugeMetricFamily(
            "portico_watching", "1 while a walk before this camera would get through.", labels=["camera"]
        )
        for camera, watched in self.status().cameras.items():
            family.add_metric([camera], watched)
        return [family]

    def describe(self) -> Iterable[Metric]:
        return []  # its series come and go with the cameras

    def make_round(self) -> None:
        began = time.monotonic()
        with self._asking_database():
            stored = self._store.cameras.reports()
        try:
            health, cut_off = read_health(self._bus), None
        except PorticoError as error:
            health, cut_off = {}, Problem("redis", str(error), time.monotonic() - began + STALL_SECONDS)
        self._choose_cameras(stored, health, cut_off)
        gone = cut_off or Problem("capture", CAPTURE_GONE)
        live = {name: found for name, found in health.items() if found.state.source == "live"}
        own = {name: live[name].problem if name in live else gone for name in self._logbooks}
        played = {name: found.problem for name, found in health.items()}
        unstarted = dict.fromkeys(self._configured, Problem("capture", NOT_STARTED))
        self._status = summarise(played | unstarted | _seen_by_others(stored) | own, cut_off)
        self._status_at = time.monotonic()

        last, self._looked_at = self._looked_at, time.clock_gettime(_UPTIME)
        this = Round(
            now(), timedelta(seconds=self._looked_at - last), DATABASE_STALLED * bool(self._delayed_at)
        )
        due = {
            name: logbook.entries(stored.get(name, StoredState(name)), own[name], live.get(name), this)
            for name, logbook in self._logbooks.items()
        }
        written = self._write(stored, due) if any(due.values()) else set()
        self._unreachable = self._unreachable | written if cut_off else set()
        if self._delayed_at and self._delayed_at < began:
            self._delayed_at = None

    def _choose_cameras(
        self, stored: Mapping[str, StoredState], health: Mapping[str, Health], cut_off: Problem | None
    ) -> None:
        """A camera stays known when Redis forgets it, until it is retired or somebody else can see it."""
        for name in self._logbooks.keys() & stored.keys() - health.keys():
            state = stored[name].state
            if state == "ended" or (state == "up" and cut_off and name in self._unreachable):
                del self._logbooks[name]
        for name, found in health.items():
            if found.state.source == "live":
                self._logbooks.setdefault(name, Logbook())

    def _write(self, seen: Mapping[str, StoredState], due: Mapping[str, list[LogbookEntry]]) -> set[str]:
        with self._asking_database(), self._store.transaction():
            stored = self._store.cameras.reports()
            ours = {name for name, entries in due.items() if entries and stored.get(name) == seen.get(name)}
            for name in ours:
                for entry in due[name]:
                    self._store.cameras.report(name, entry.state, entry.at, entry.reason)
        return ours

    @contextmanager
    def _asking_database(self) -> Iterator[None]:
        self._asked_at = asked_at = time.monotonic()
        in_time = False
        try:
            yield
            in_time = time.monotonic() - asked_at <= STALL_SECONDS
        finally:
            if not in_time:
                self._delayed_at = time.monotonic()
            self._asked_at = None


@contextmanager
def looking_out(lookout: Lookout) -> Iterator[None]:
    """Makes its rounds in the background, and serves its metric."""
    REGISTRY.register(lookout)
    try:
        with repeating(lookout.make_round, ROUND_SECONDS, quiet=True):
            yield
    finally:
        REGISTRY.unregister(lookout)


def _is_live(camera: Camera) -> bool:
    source = camera.source.get_secret_value().strip() if camera.source else None
    # Unlike pathlib, these do not raise for a URL that is too long to be a name.
    return source is not None and not (os.path.isfile(source) or os.path.isdir(source))  # noqa: PTH112, PTH113


def _seen_by_others(stored: Mapping[str, StoredState]) -> dict[str, Problem | None]:
    """Another `portico run` may share the database, with a Redis of its own."""
    return {
        name: Problem("pipeline", state.reason) if state.state == "down" else None
        for name, state in stored.items()
        if state.state in ("up", "down") and state.seen_at and abs(now() - state.seen_at) <= SILENCE
    }
