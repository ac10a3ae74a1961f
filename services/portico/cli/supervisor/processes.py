"""The supervisor's children. Each holds a lifeline, and ends at once when the supervisor's end closes."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Lock

import psutil
from prometheus_client import Counter, Metric

from portico.errors import PorticoError

RESTART_BUDGET = 8  # crashes in a row, each within _HEALTHY_SECONDS of the start
_HEALTHY_SECONDS = 60
_STARTING_SECONDS = 300  # in which a silent process that is busy may be loading libraries on a slow host
_LAST_WORDS_BYTES, _LAST_WORDS_LINES = 2000, 3
_REFUSALS = (1, 2)  # the exit statuses that come with a message
_KILLED = (-signal.SIGKILL, -signal.SIGTERM, 0)  # from outside, which says nothing about the worker

log = logging.getLogger(__name__)
_RESTARTS = Counter("portico_worker_restarts_total", "Times that a process was started again.", ["worker"])


class Process:
    """It has its own process group, so that Ctrl-C reaches only the supervisor, which sets the order."""

    def __init__(
        self, name: str, command: Sequence[str], variables: Mapping[str, str], hang_seconds: float
    ) -> None:
        self.name, self._command, self._variables = name, command, variables
        self._hang_seconds = hang_seconds
        self._silence = self._looked_at = 0.0  # seconds without a sign of life, and as of when
        self._output = b""
        self._child: subprocess.Popen[bytes] | None = None
        self._lifeline: Connection | None = None
        self._crashes, self._start_at = 0, 0.0
        self.cut_short = False
        _RESTARTS.labels(name)

    def start(self) -> Connection:
        self._lifeline, theirs = Pipe()
        with theirs:
            self._child = subprocess.Popen(
                self._command,
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                env={**os.environ, **self._variables},
                process_group=0,
            )
        assert self._child.stdout
        os.set_blocking(self._child.stdout.fileno(), False)
        self._start_at = self._looked_at = time.monotonic()
        self._silence, self._output = 0, b""
        return self._lifeline

    def pause_before_start(self, seconds: float) -> None:
        self._start_at = time.monotonic() + seconds

    def last_words(self) -> str:
        """The end of its standard output, to follow a message. Its standard error is the supervisor's."""
        lines = [line for line in self._output.decode(errors="replace").splitlines() if line.strip()]
        return f"; its last words: {' | '.join(lines[-_LAST_WORDS_LINES:])}" if lines else ""

    def keep_running(self) -> int:
        """Start it if it is due. Gives its exit status if it refused to work, and otherwise 0."""
        if self._child is None:
            if time.monotonic() >= self._start_at:
                self.start()
        elif (status := self._poll(self._child)) is not None:
            self.reap()
            if status in _REFUSALS:
                return status
            self._schedule_restart(status)
        return 0

    def run_once(self) -> int | None:
        """Start it if it never ran. Gives 0, 1 or 2 once it has ended."""
        if self._child is None:
            self.start()
        elif (status := self._poll(self._child)) is not None:
            self.reap()
            if status in (0, *_REFUSALS):
                return status
            log.error("%s ended early (%s)%s", self.name, _describe(status), self.last_words())
            return 1
        return None

    def ask_to_stop(self) -> None:
        if self._child:
            self._child.terminate()

    def reap(self, seconds: float = 0) -> None:
        """Wait for its end, and kill it if that takes too long."""
        if self._child and self._lifeline:
            try:
                self._child.wait(max(seconds, 0))
            except subprocess.TimeoutExpired:
                log.warning("%s did not stop in time", self.name)
                self.cut_short = True
                os.killpg(self._child.pid, signal.SIGKILL)
                self._child.wait()
            self._lifeline.close()
            self._listen()
            assert self._child.stdout
            self._child.stdout.close()
        self._child = None

    def _poll(self, child: "subprocess.Popen[bytes]") -> int | None:
        """Its exit status, once it has ended. One that stays silent is killed."""
        now = time.monotonic()
        if child.poll() is None and now - self._looked_at >= 1:
            # With a cap, since the supervisor itself may have been paused.
            waited, self._looked_at = min(now - self._looked_at, 2), now
            self._silence = 0 if self._shows_life() else self._silence + waited
            if self._silence >= self._hang_seconds:
                log.warning("%s has given no sign of life for %.0f s", self.name, self._silence)
                self._silence = 0
                os.killpg(child.pid, signal.SIGKILL)
        return child.poll()

    def _shows_life(self) -> bool:
        starting = time.monotonic() - self._start_at < _STARTING_SECONDS
        return self._listen() or bool(starting and self._child and _is_busy(self._child.pid))

    def _listen(self) -> bool:
        """Whether it has printed anything since the last time."""
        printed = self._child.stdout.read() if self._child and self._child.stdout else None
        if printed and printed.strip():
            self._output = (self._output + printed)[-_LAST_WORDS_BYTES:]
        return bool(printed)

    def _schedule_restart(self, status: int) -> None:
        healthy = status in _KILLED or time.monotonic() - self._start_at > _HEALTHY_SECONDS
        self._crashes = 0 if healthy else self._crashes + 1
        how, words = _describe(status), self.last_words()
        if self._crashes > RESTART_BUDGET:
            raise PorticoError(f"{self.name} crashed {self._crashes} times in a row ({how}){words}")
        log.warning("%s ended (%s), and is started again%s", self.name, how, words)
        self.pause_before_start(self._crashes / 4)
        _RESTARTS.labels(self.name).inc()


class Command(Process):
    """One of Portico's own commands. Its arguments go over the lifeline, since a URL may hold a password."""

    def __init__(
        self, name: str, arguments: Sequence[str], variables: Mapping[str, str], hang_seconds: float
    ) -> None:
        command = [sys.executable, "-P", "-m", "portico.cli.child", arguments[0]]
        super().__init__(name, command, variables, hang_seconds)
        self._arguments, self._talking = arguments, Lock()

    def start(self) -> Connection:
        with self._talking:
            lifeline = super().start()
            with suppress(ConnectionError):  # it is dead already, which the next look will show
                lifeline.send(self._arguments)
        return lifeline

    def metrics(self) -> list[Metric]:
        """Nothing, if it is not there or does not answer."""
        with self._talking, suppress(OSError, EOFError):
            if lifeline := self._lifeline:
                while lifeline.poll():  # late answers to earlier questions
                    lifeline.recv()
                lifeline.send("metrics")
                if lifeline.poll(2):
                    return list(lifeline.recv())
        return []


def stop_all(processes: Sequence[Process], deadline: float) -> None:
    for process in processes:
        process.ask_to_stop()
    for process in processes:
        process.reap(deadline - time.monotonic())


def _is_busy(pid: int) -> bool:
    """Loading a native library holds the interpreter's lock, and so stops the heartbeat."""
    with suppress(psutil.Error):
        return psutil.Process(pid).status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return False


def _describe(status: int) -> str:
    return signal.Signals(-status).name if status < 0 else f"exit status {status}"
