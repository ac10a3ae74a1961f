"""What one process has seen of one camera, and which reports the database needs of that."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from portico.bus.cameras import CAPTURE_GONE, STALL_SECONDS, STOPPED, Problem
from portico.bus.health import Health
from portico.store.cameras import NOT_RUNNING, SILENCE, Report, StoredState

HEARTBEAT = timedelta(seconds=3)  # between reports of no change; they also show that the database is writable
_STEADY = timedelta(seconds=10)  # for a new cause to begin a new outage; a restart goes through several
_SLACK = timedelta(seconds=0.5)  # for the time that a look takes; no camera reconnects faster


@dataclass(frozen=True, slots=True)
class Round:
    at: datetime
    elapsed: timedelta  # since this process's last round, by a clock that nobody sets
    delay: str  # what has kept the database from being written, if anything


@dataclass(frozen=True, slots=True)
class LogbookEntry:
    state: Report
    at: datetime
    reason: str = ""


class Logbook:
    """Times are counted back from the present round, so setting the clock makes no outage and hides none."""

    def __init__(self) -> None:
        self._reason: str | None = None  # as of the last round; empty while it is watched
        self._steady_for = timedelta()

    def entries(
        self, stored: StoredState, problem: Problem | None, health: Health | None, this: Round
    ) -> list[LogbookEntry]:
        reason = problem.reason if problem else ""
        followed = self._reason is not None and this.elapsed <= SILENCE
        watched_for = self._steady_for + this.elapsed if followed and not self._reason else timedelta.max
        self._steady_for = (
            self._steady_for + this.elapsed if followed and reason == self._reason else timedelta()
        )
        self._reason = reason
        if gap := _unseen_gap(stored, health, this, followed=followed):
            return [gap, LogbookEntry("down" if problem else "up", this.at, reason)]
        due = stored.seen_at is None or abs(this.at - stored.seen_at) >= HEARTBEAT
        if problem is None:
            return [LogbookEntry("up", this.at)] if due or stored.state != "up" else []
        if stored.state == "up":
            since = this.at - min(timedelta(seconds=problem.lasted), watched_for, 3 * SILENCE)
        elif self._steady_for >= _STEADY and reason != stored.reason:
            since = this.at - self._steady_for
        elif stored.state == "down":
            if reason == STOPPED != stored.reason:  # nobody will be here to see that it lasts
                return [LogbookEntry("down", this.at, STOPPED)]
            return [LogbookEntry("down", this.at, stored.reason)] if due else []
        elif problem.part == "camera":
            since = this.at
        else:  # the first start ever is no outage
            return []
        return [LogbookEntry("down", since, reason), LogbookEntry("down", this.at, reason)]


def _unseen_gap(
    stored: StoredState, health: Health | None, this: Round, *, followed: bool
) -> LogbookEntry | None:
    """An outage that began, and may have ended, while nobody looked or nobody could write."""
    if stored.seen_at is None or stored.state not in ("up", "down") or stored.reason == STOPPED:
        return None
    unreported = this.at - stored.seen_at
    if this.delay and unreported > HEARTBEAT + timedelta(seconds=STALL_SECONDS):
        return LogbookEntry("down", stored.seen_at, this.delay)
    if not followed and unreported > SILENCE:
        return LogbookEntry("down", stored.seen_at, NOT_RUNNING)
    unseen = min(this.elapsed, unreported) if followed else unreported
    lasted = health.lasted if health else math.inf
    if not (health and stored.state == "up" and lasted < (unseen - _SLACK).total_seconds()):
        return None
    if not followed:
        return LogbookEntry("down", stored.seen_at, health.state.last_fault or NOT_RUNNING)
    if health.state.status == "up":
        return LogbookEntry("down", this.at - unseen, health.state.last_fault or CAPTURE_GONE)
    return None
