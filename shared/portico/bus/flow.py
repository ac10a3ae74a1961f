"""Whether a camera's pictures keep moving, as its capture worker sees it. Only a monotonic clock is used."""

import math
import time

from portico.bus.cameras import ALIGNMENT_STALLED, SHED_SECONDS, STALL_SECONDS, Problem

_LONGEST_QUIET = STALL_SECONDS + 2  # a still camera sends a tick every 2 s


class Flow:
    def __init__(self) -> None:
        self._read_at = self._sent_at = time.monotonic()
        self._overloaded_at = -math.inf
        self._refused = False
        self._untaken_for = 0.0

    def restart(self) -> None:
        self._read_at = self._sent_at = time.monotonic()

    def note_picture(self) -> None:
        self._read_at = time.monotonic()

    def note_overload(self) -> None:
        self._overloaded_at = time.monotonic()

    def note_sent(self, oldest_sent_at: float) -> None:
        """With when the oldest entry that alignment has not yet dealt with was sent."""
        self._sent_at, self._refused = time.monotonic(), False
        self._untaken_for = self._sent_at - oldest_sent_at

    def note_refused(self) -> None:
        self._refused = True

    def problem(self) -> Problem | None:
        now = time.monotonic()
        unread, unsent = now - self._read_at, now - self._sent_at
        if self._refused and unsent > STALL_SECONDS:
            return Problem("redis", "Redis does not take the frames, as when its memory is full", unsent)
        if now - self._overloaded_at < SHED_SECONDS:
            return Problem("capture", "capture cannot keep up, and sheds frames")
        if unread > STALL_SECONDS or unsent > _LONGEST_QUIET:
            return Problem("camera", "no usable picture is arriving", unsent)
        if self._untaken_for > STALL_SECONDS:
            return Problem("alignment", ALIGNMENT_STALLED, self._untaken_for)
        return None
