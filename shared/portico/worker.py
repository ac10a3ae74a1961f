"""What every long-running process needs: a way to be stopped, and patience with what it depends on."""

import _thread
import logging
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Event, Thread
from typing import TypeVar

from portico.errors import PorticoError, UnavailableError

T = TypeVar("T")
RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


def stop_signal() -> Event:
    """An event that SIGTERM, Ctrl-C and closing the terminal set. Call it from the main thread."""
    stop = Event()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in (signal.SIGTERM, signal.SIGINT, *([] if under_nohup else [signal.SIGHUP])):
        # A handler may interrupt `stop.wait` while that holds the lock which `stop.set` needs.
        signal.signal(number, lambda *_: _thread.start_new_thread(stop.set, ()))
    return stop


class Absence:
    """Logs one line when something goes away and one when it is back, however often it is tried."""

    def __init__(self) -> None:
        self._since: float | None = None

    def note(self, error: PorticoError) -> None:
        if self._since is None:
            self._since = time.monotonic()
            log.warning("%s; waiting", error)

    def end(self) -> None:
        if self._since is not None:
            log.info("carrying on after %.0f s", time.monotonic() - self._since)
            self._since = None


def patiently(action: Callable[[], T], stop: Event) -> T:
    """Try `action` until Redis or the database is there. Once `stop` is set, a failure is raised."""
    absence = Absence()
    while True:
        try:
            result = action()
        except UnavailableError as error:
            if stop.is_set():
                raise
            absence.note(error)
            stop.wait(RETRY_SECONDS)
        else:
            absence.end()
            return result


def in_background(action: Callable[[], T]) -> Future[T]:
    """For a call with no time-out of its own. Unlike an executor's thread, this one holds up no exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def act() -> None:
        try:
            future.set_result(action())
        except Exception as error:  # noqa: BLE001 (whoever waits for it gets it)
            future.set_exception(error)

    Thread(target=act, daemon=True).start()
    return future


@contextmanager
def repeating(chore: Callable[[], None], seconds: float, *, quiet: bool = False) -> Iterator[None]:
    """Do a chore now and then in the background. `quiet` is for callers that say themselves what is away."""
    stop, absence = Event(), Absence()

    def repeat() -> None:
        while not stop.is_set():
            try:
                chore()
                absence.end()
            except PorticoError as error:
                if not quiet:
                    absence.note(error)
            except Exception:  # the boundary: retention must not end with its thread
                log.exception("a chore failed")
            stop.wait(seconds)

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(1)
