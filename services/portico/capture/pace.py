"""Playing a recording like a camera: no frame comes early, and those that cannot be on time are shed."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Event

from portico.capture.raw import RawFrame
from portico.capture.turns import Turn


class Pace:
    def __init__(self, turn: Turn, stop: Event, on_shed: Callable[[int], None]) -> None:
        self._turn, self._stop, self._on_shed = turn, stop, on_shed
        self._offset: float | None = None  # the host's time less the recording's
        self._at = 0.0

    def admit(self, at: float, is_keyframe: bool) -> bool:
        """Whether to decode the frame that follows the time `at`."""
        lag = 0 if self._offset is None else time.time() - self._due(at)
        admitted = self._turn.admit(lag, is_keyframe=is_keyframe)
        if not admitted:
            self._on_shed(1)
        return admitted

    def play(self, frames: Iterator[RawFrame]) -> Iterator[RawFrame]:
        for raw in frames:
            due = self._due(raw.at)
            if due > time.time():
                self._turn.release()
                if self._stop.wait(due - time.time()):
                    return
                if not self._turn.take(time.time() - due):
                    self._on_shed(1)
                    continue
            yield replace(raw, read_at=due)

    def _due(self, at: float) -> float:
        if self._offset is None:
            self._offset = time.time() - at
        elif at < self._at:  # the recording has gone back to an earlier clock
            self._offset += self._at - at
        self._at = at
        return at + self._offset
