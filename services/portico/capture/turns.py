"""Live cameras take turns at decoding.

Left to the operating system, a thread for each camera would crowd out the other workers on the host, and
all cameras would fall behind together.
"""

import math
import os
import time
from dataclasses import dataclass, field
from threading import Event, Lock

from portico.fair_share import MAX_LAG, FairShare


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class _Waiter:
    deadline: float
    called: Event = field(default_factory=Event)


class Cores:
    """A semaphore that is handed on by fair shares."""

    def __init__(self, count: int) -> None:
        self._free, self._shares, self._lock = count, FairShare(), Lock()
        self._waiting: dict[str, _Waiter] = {}

    def acquire(self, camera: str, seconds: float) -> bool:
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            waiter = self._waiting[camera] = _Waiter(time.monotonic() + seconds)
        waiter.called.wait(seconds)
        with self._lock:
            return self._waiting.pop(camera, None) is None

    def release(self, camera: str, seconds: float, frames: int) -> None:
        """It was held for `seconds`, to work on that many frames."""
        with self._lock:
            self._shares.charge(camera, seconds, frames)
            if self._waiting:
                now = time.monotonic()
                slack = {name: waiter.deadline - now for name, waiter in self._waiting.items()}
                self._waiting.pop(self._shares.choose(slack)).called.set()
            else:
                self._free += 1

    def note_shed(self, camera: str) -> None:
        with self._lock:
            self._shares.note_shed(camera, 1)


class Turn:
    """One camera's hold on a core. It is to be released before any wait."""

    def __init__(self, camera: str, cores: Cores | None = None) -> None:
        self._camera, self._cores = camera, cores or Cores(1)
        self._held_since, self._frames = math.inf, 0
        self._needs_keyframe = False

    def admit(self, lag: float, *, is_keyframe: bool, follows_loss: bool = False) -> bool:
        """Whether to decode a packet. It needs those before it, so shedding goes on to the next key frame."""
        self.release()
        decodable = is_keyframe or not (self._needs_keyframe or follows_loss)
        self._needs_keyframe = not (decodable and self.take(lag))
        if self._needs_keyframe:
            self._cores.note_shed(self._camera)
        else:
            self._frames = 1
        return not self._needs_keyframe

    def take(self, lag: float) -> bool:
        """Waits for a core, unless a frame that is `lag` seconds old gets too late first."""
        self.release()
        if lag > MAX_LAG or not self._cores.acquire(self._camera, MAX_LAG - lag):
            return False
        self._held_since = time.thread_time()
        return True

    def release(self) -> None:
        if self._held_since < math.inf:
            self._cores.release(self._camera, time.thread_time() - self._held_since, self._frames)
            self._held_since, self._frames = math.inf, 0
