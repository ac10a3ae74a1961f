"""Behind `portico run`: it starts Redis and the workers, keeps them going, and stops them in order."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Event

from pydantic import SecretStr

from portico.bus.cameras import mirror_zones
from portico.bus.connection import Bus, check_redis, connect, incarnation
from portico.bus.faces import NO_ENTRY, last_waiting, still_waiting
from portico.bus.frames import in_flight
from portico.capture.sources import Source
from portico.cli.supervisor.exclusion import holding_cameras
from portico.cli.supervisor.metrics import AllWorkers
from portico.cli.supervisor.printer import Printer
from portico.cli.supervisor.private_redis import PrivateRedis
from portico.cli.supervisor.processes import Command, Process, stop_all
from portico.errors import UnavailableError
from portico.metrics import serve_metrics
from portico.settings import Settings
from portico.store import open_store
from portico.worker import patiently

_WATCH_SECONDS = 0.25
_STOP_SECONDS = 9  # in all; 10 is what process managers commonly allow
_FIRST_RETRY, _LAST_RETRY = 5, 300  # seconds before a gateway that refused is tried again; the wait doubles

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    sources: Sequence[Source]
    capture_options: Sequence[str]
    listen: str | None  # the gateway's address, if one was asked for


class _RefusedError(Exception):
    """A worker ended with an error of its own wording, which starting it again would only repeat."""


class _Pipeline:
    def __init__(self, plan: Plan, settings: Settings, redis: PrivateRedis | None) -> None:
        variables = {"PORTICO_WORKERS__METRICS": "off"} | ({"PORTICO_REDIS": redis.url} if redis else {})

        def command(name: str, *arguments: str) -> Command:
            return Command(name, arguments, variables, settings.workers.hang_seconds)

        def capture(name: str, *, live: bool) -> list[Command]:
            chosen = [f"{source.name}={source.location}" for source in plan.sources if source.live == live]
            return [command(name, "capture", *plan.capture_options, "--", *chosen)] if chosen else []

        def copies(name: str, count: int) -> list[Command]:
            return [command(f"{name}-{number + 1}", name) for number in range(count)]

        self.redis = redis
        self.files, self.cameras = capture("capture-files", live=False), capture("capture", live=True)
        self.aligners = copies("align", settings.workers.alignment)
        self.recognisers = copies("recognize", settings.workers.recognition)
        serve = ["serve", *(["--listen", plan.listen] if plan.listen else [])]
        self.gateway = [command("serve", *serve)] if self.cameras or plan.listen else []
        self.commands = [*self.recognisers, *self.aligners, *self.files, *self.cameras, *self.gateway]
        self.status, self._gateway_pause = 0, _FIRST_RETRY

    def mind(self) -> None:
        """Start whatever is not running. A file is never read twice, since that would double its passages."""
        essential: list[Process] = [*self.recognisers, *self.aligners, *self.cameras]
        for process in [self.redis, *essential] if self.redis else essential:
            if refusal := process.keep_running():
                self.status = refusal
                raise _RefusedError
        for process in self.gateway:
            if process.keep_running():
                self._do_without(process)
        for process in self.files:
            if (status := process.run_once()) is not None:
                self.files, self.status = [], status

    def _do_without(self, gateway: Process) -> None:
        """What it refused, such as a port that is taken, may pass while the cameras run."""
        what = "carrying on without the dashboard, the API and the integrations"
        if self.cameras:
            log.error("%s, which are tried again in %d s", what, self._gateway_pause)
            gateway.pause_before_start(self._gateway_pause)
            self._gateway_pause = min(2 * self._gateway_pause, _LAST_RETRY)
        else:
            log.error("%s", what)
            self.gateway = []

    def stop(self) -> None:
        """Upstream first, so that each stage finishes what the one before it closed."""
        deadline = time.monotonic() + _STOP_SECONDS
        stop_all([*self.files, *self.cameras], deadline - _STOP_SECONDS + 3)
        stop_all([*self.aligners, *self.recognisers], deadline - 1)
        stop_all(self.commands, deadline)


def supervise(plan: Plan, settings: Settings, stop: Event) -> int:
    """Runs until the files are done or `stop` is set, and gives the exit status."""
    with ExitStack() as stack:
        live = [source for source in plan.sources if source.live]
        stack.enter_context(holding_cameras(settings.home, live))
        redis = None
        if settings.redis is None:
            redis = stack.enter_context(PrivateRedis(settings.home, settings.workers.hang_seconds))
            settings = settings.model_copy(update={"redis": SecretStr(redis.url)})
        bus, store = stack.enter_context(connect(settings)), stack.enter_context(open_store(settings))
        check_redis(bus)
        if live:  # like the workers; with files only, somebody is there to be told at once
            patiently(store.check, stop)
        first_redis = incarnation(bus)
        pipeline = _Pipeline(plan, settings, redis)
        workers = AllWorkers(pipeline.commands)
        serve_metrics(settings.workers.metrics, workers)
        mirror_zones(bus, store.cameras.zones())  # now, so that they apply from the first frame
        cameras = [source.name for source in plan.sources]
        printer = Printer(store, bus, cameras, stop)

        def mind_until(done: Callable[[], bool], seconds: float) -> None:
            while not (stop.is_set() or _holds(done)):
                pipeline.mind()
                stop.wait(seconds)

        lost = False
        try:
            mind_until(lambda: not (pipeline.files or pipeline.cameras or pipeline.gateway), _WATCH_SECONDS)
            mind_until(_Drained(bus, cameras), _WATCH_SECONDS / 10)
            if not stop.is_set():
                lost = not _holds(lambda: incarnation(bus) == first_redis)
                if lost:
                    log.error("Redis restarted during the run, so passages may be missing: run it again")
                lost |= workers.lost_anything()
        except _RefusedError:
            return pipeline.status
        finally:
            pipeline.stop()
            printed = printer.finish()
        if redis and not _holds(lambda: _all_is_stored(bus, cameras, pipeline.aligners)):
            log.error("stopped before all was stored: the last walks are lost with the private Redis")
            lost = True
    return pipeline.status or int(lost or not printed)


def _all_is_stored(bus: Bus, cameras: Sequence[str], aligners: Sequence[Process]) -> bool:
    """A worker that had to be killed, as while it loaded its model, lost only what it left in Redis."""
    unaligned = any(aligner.cut_short for aligner in aligners) and in_flight(bus, cameras)
    return not unaligned and last_waiting(bus) == NO_ENTRY


def _holds(condition: Callable[[], bool]) -> bool:
    try:
        return condition()
    except UnavailableError:
        return False


class _Drained:
    """Whether all that the cameras sent has been stored. Other cameras may keep the faces stream busy."""

    def __init__(self, bus: Bus, cameras: Sequence[str]) -> None:
        self._bus, self._cameras = bus, cameras
        self._last: bytes | None = None

    def __call__(self) -> bool:
        if self._last is None:
            if in_flight(self._bus, self._cameras):
                return False
            self._last = last_waiting(self._bus)
        return not still_waiting(self._bus, self._last)
