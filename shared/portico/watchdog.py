"""A process that is stuck, or has lost a thread, ends itself, so that another can be started."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, Self

_BACKSTOP = 6  # times the limit

log = logging.getLogger(__name__)
_guards: set["Guard"] = set()


class Guard:
    """While it is entered, and from the first `note` on, the next `note` has to come in time."""

    def __init__(self, what: str, at_least: float = 0) -> None:
        """`at_least` raises the limit, in seconds, for work that has a longer time-out of its own."""
        self.what, self.at_least = what, at_least
        self.idle: int | None = None  # seconds
        self.thread = 0

    def note(self) -> None:
        self.idle = 0

    def __enter__(self) -> Self:
        self.idle, self.thread = None, threading.get_ident()
        _guards.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _guards.discard(self)


def abort(cause: str, error: BaseException | None = None) -> NoReturn:
    """Work in flight survives any sudden end. The exit status is not 1 or 2, which mean a refusal."""
    log.critical("%s", cause, exc_info=error)
    os._exit(os.EX_SOFTWARE)


@contextmanager
def ending_with_any_thread() -> Iterator[None]:
    def end(death: threading.ExceptHookArgs) -> None:
        abort(f"the thread {death.thread and death.thread.name} crashed", death.exc_value)

    usual, threading.excepthook = threading.excepthook, end
    try:
        yield
    finally:
        threading.excepthook = usual


@contextmanager
def ending_if_stuck(limit: float) -> Iterator[None]:
    done = threading.Event()

    def patrol() -> None:
        # Rounds are counted, not clock time, so a process that was paused is not taken for stuck.
        while not done.wait(1):
            guards = _guards.copy()
            # Native code may hang with the interpreter's lock, and stop this thread too. SIGALRM ends that.
            signal.alarm(round(_BACKSTOP * limit) if guards else 0)
            for guard in guards:
                if guard.idle is not None:
                    guard.idle += 1
                    if guard.idle > max(limit, guard.at_least):
                        abort(f"{guard.what} has been stuck for {guard.idle - 1} s in {_place(guard.thread)}")
        signal.alarm(0)

    threading.Thread(target=patrol, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _place(thread: int) -> str:
    frame = sys._current_frames().get(thread)
    return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}" if frame else "a thread that ended"
