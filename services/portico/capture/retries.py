"""How long to wait before a camera is tried again."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from portico.capture.reasons import PasswordError, withheld
from portico.capture.sources import Source

_FIRST, _LONGEST = 0.5, 10  # seconds; the wait doubles from one to the other
# Hikvision and Dahua lock a host out for up to half an hour after about five wrong logins, and one try makes
# two where a password has two readings. These waits allow two tries in any half hour.
_FIRST_AFTER_REFUSAL, _LATER_AFTER_REFUSAL = 5 * 60, 30 * 60
_MOST_REFUSALS = 2  # one alone may be of a channel that the user has no right to
_LONGEST_TURN = 5  # seconds: a refusal comes sooner, and a channel that hangs must not hold the others up


class Retries:
    def __init__(self) -> None:
        self._pause, self._refused = _FIRST, False

    def wait_after(self, error: Exception | None, seconds_up: float) -> float:
        """`seconds_up` is for how long the connection gave pictures."""
        if seconds_up > _LONGEST:
            self._pause, self._refused = _FIRST, False
        if isinstance(error, PasswordError):
            again, self._refused = self._refused, True
            return _LATER_AFTER_REFUSAL if again else _FIRST_AFTER_REFUSAL
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST)
        return pause


class SharedLogin:
    """A recorder counts the wrong logins of all its channels together, so they take turns to try one."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._trying: set[str] = set()
        self._accepted_at: dict[str, float] = {}  # by channel
        self._refusals: list[tuple[str, float]] = []  # since the login was last accepted

    @contextmanager
    def attempt(self, source: Source) -> Iterator[Callable[[], None]]:
        """Raises if that would risk a lock-out. Gives a function to call once the login is accepted."""
        self._take_turn(source)
        try:
            yield partial(self._accept, source.name)
        except PasswordError:
            with self._changed:
                self._refusals = [*self._recent_refusals(), (source.name, time.monotonic())]
            raise
        finally:
            with self._changed:
                self._trying.discard(source.name)
                self._changed.notify_all()

    def _take_turn(self, source: Source) -> None:
        with self._changed:
            before = dict(self._accepted_at)
            patience = min(_LONGEST_TURN, source.camera.open_timeout / 2)
            self._changed.wait_for(lambda: not self._trying or self._accepted_at != before, patience)
            refused = [channel for channel, _ in self._recent_refusals()]
            if source.name in self._accepted_at:  # only channels that worked too show a changed password
                refused = [channel for channel in refused if channel in self._accepted_at]
            if len(refused) >= _MOST_REFUSALS and self._accepted_at == before:
                raise withheld(source, refused)
            self._trying.add(source.name)

    def _accept(self, channel: str) -> None:
        with self._changed:
            self._trying.discard(channel)
            self._accepted_at[channel], self._refusals = time.monotonic(), []
            self._changed.notify_all()

    def _recent_refusals(self) -> list[tuple[str, float]]:
        return [
            (channel, at) for channel, at in self._refusals if time.monotonic() - at < _LATER_AFTER_REFUSAL
        ]


_LOGINS: dict[tuple[str, str], SharedLogin] = {}  # for the whole process, as it has one address


def login_of(source: Source) -> SharedLogin:
    if source.login is None:
        return SharedLogin()
    return _LOGINS.setdefault((source.shown.lower(), source.login), SharedLogin())
