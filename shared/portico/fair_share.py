"""Which camera a worker serves next.

While it keeps up, the most urgent frame goes first. Under overload, the cameras that ask for less than their
share go first, and the others take turns of several seconds. Sharing frame by frame would leave every
camera with too few frames to follow anybody.
"""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

MAX_LAG = 1.0  # seconds that a live frame may wait in capture, and again in alignment

_TURN = 6.0  # seconds: about two walks
_MEMORY = 60.0  # seconds over which use is averaged, so that one walk does not make a camera busy
_SHARED = 0.9  # of what was used; with all of it, even the busiest camera would be within its share


@dataclass(slots=True)
class _Account:
    since: float
    used: float = 0
    served: float = 0  # frames, as is the next
    shed: float = 0
    rank: tuple[bool, float] | None = None  # kept for a whole turn

    def remembered(self, now: float) -> float:
        """The seconds that `used` covers. A camera that has just come must not pass for a quiet one."""
        return max(_MEMORY * (1 - math.exp((self.since - now) / _MEMORY)), MAX_LAG)

    def demand(self, now: float) -> float:
        """What it would have used in a second, had nothing been shed."""
        return self.used / self.remembered(now) * (1 + self.shed / self.served if self.served else 1)

    def priority(self, now: float, share: float) -> tuple[int, bool, float]:
        """Of those over their share, one that can take a turn and stay within it goes first."""
        demand = self.demand(now)
        if demand <= share:
            return 0, not self.served, demand
        too_much = self.used + demand * _TURN > share * (self.remembered(now) + _TURN)
        self.rank = self.rank or (too_much, self.used)
        return 1, *self.rank


class FairShare:
    """The cameras' recent use of one resource, in any unit."""

    def __init__(self) -> None:
        self._accounts: defaultdict[str, _Account] = defaultdict(lambda: _Account(time.monotonic()))
        self._turn_began, self._shed_at = time.monotonic(), -math.inf

    def charge(self, camera: str, cost: float, frames: int = 1) -> None:
        self._begin_turn_if_due()
        account = self._accounts[camera]
        account.used, account.served = account.used + cost, account.served + frames

    def note_shed(self, camera: str, frames: int) -> None:
        self._accounts[camera].shed += frames
        self._shed_at = time.monotonic()

    def forget(self, camera: str) -> None:
        self._accounts.pop(camera, None)

    def choose(self, slack: Mapping[str, float]) -> str:
        """`slack`: how much longer the next frame of each waiting camera may wait."""
        urgent, now = min(slack, key=slack.__getitem__), time.monotonic()
        overloaded = slack[urgent] < MAX_LAG / 2 or now - self._shed_at < _TURN
        if not overloaded:
            return urgent
        share = self._share(now)
        return min(slack, key=lambda camera: (self._accounts[camera].priority(now, share), camera))

    def over_share(self) -> set[str]:
        """The cameras that ask for more than their share."""
        now = time.monotonic()
        share = self._share(now)
        return {camera for camera, account in self._accounts.items() if account.demand(now) > share}

    def _share(self, now: float) -> float:
        """By max-min fairness: what a camera leaves of its share is divided among those that want more."""
        left = _SHARED * sum(account.used / account.remembered(now) for account in self._accounts.values())
        demands = sorted((account.demand(now) for account in self._accounts.values()), reverse=True)
        while len(demands) > 1 and demands[-1] <= left / len(demands):
            left -= demands.pop()
        return left / max(len(demands), 1)

    def _begin_turn_if_due(self) -> None:
        now = time.monotonic()
        if now - self._turn_began < _TURN:
            return
        kept, self._turn_began = math.exp((self._turn_began - now) / _MEMORY), now
        for account in self._accounts.values():
            account.used, account.rank = account.used * kept, None
            account.served, account.shed = account.served * kept, account.shed * kept
