"""Dating a recording's frames, whose timestamps may be missing, repeated, out of order or damaged."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_LONGEST_PAUSE = 5  # seconds without a frame that end a walk, as they do on a live camera
_SLIP = 1  # seconds by which timestamps of one clock may be off
_MOST_REORDERED = 4  # frames: AVI stamps them in the order of decoding


class RecordingClock:
    """Time follows the timestamps. Where they start anew, it goes on from the last frame.

    `jumps` counts the places at which a frame does not show what came right after the one before.
    Time goes back only at such a place, when the timestamps return to a clock that they had left.
    """

    def __init__(self, start: float, interval: float, longest_gap: float) -> None:
        """A step forward of over `longest_gap` seconds is a new clock, and not a pause."""
        self.at, self.jumps = start - interval, 0
        self._interval, self._longest_gap = interval, longest_gap
        self._longest_step_back = max(_SLIP, _MOST_REORDERED * interval)
        self._stamp: float | None = None
        self._offset = 0.0  # time less timestamp
        self._earlier_offset = 0.0  # before the last jump
        self._leap = math.inf  # how far the timestamps went at that jump

    def date(self, frames: Iterable[tuple[float | None, Item]]) -> Iterator[tuple[float, Item]]:
        """Gives each frame with its time. An odd stamp waits for the next, in case it alone is wrong."""
        held: tuple[float | None, Item] | None = None
        for stamp, frame in frames:
            if held:
                yield self._advance(held[0] if self._is_odd(stamp) else None), held[1]
            held = (stamp, frame) if self._is_odd(stamp) else None
            if not held:
                yield self._advance(stamp), frame
        if held:
            yield self._advance(held[0]), held[1]

    def _is_odd(self, stamp: float | None) -> bool:
        return not self._is_within(stamp, min(self._longest_step_back, _LONGEST_PAUSE))

    def _is_within(self, stamp: float | None, forward: float) -> bool:
        return (
            stamp is None or self._stamp is None or -self._longest_step_back <= stamp - self._stamp <= forward
        )

    def _advance(self, stamp: float | None) -> float:
        following = self.at + self._interval
        if stamp is None:
            self.at = following
            return self.at
        if self._stamp is None:
            self._offset = following - stamp
        elif not self._is_within(stamp, _LONGEST_PAUSE):
            self._jump(stamp, stamp - self._stamp)
            following = stamp + self._offset
        self.at = stamp + self._offset if stamp + self._offset > self.at else following
        self._stamp = stamp
        return self.at

    def _jump(self, stamp: float, step: float) -> None:
        offset, leap = self._offset, step - self._interval
        if abs(leap + self._leap) < _SLIP:  # it undoes the last one
            self._offset = self._earlier_offset
        elif not 0 < step <= self._longest_gap:
            self._offset = self.at + self._interval - stamp
        self.jumps, self._earlier_offset, self._leap = self.jumps + 1, offset, leap
