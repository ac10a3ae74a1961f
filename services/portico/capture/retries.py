"""How long to wait before a camera is tried again."""

from portico.capture.reasons import PasswordError

_FIRST, _LONGEST = 0.5, 10  # seconds; the wait doubles from one to the other
# Hikvision and Dahua lock a host out for up to half an hour after about five wrong logins, and one try makes
# two where a password has two readings. These waits allow two tries in any half hour.
_FIRST_AFTER_REFUSAL, _LATER_AFTER_REFUSAL = 5 * 60, 30 * 60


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
