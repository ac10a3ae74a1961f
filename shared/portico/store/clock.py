"""The time by which records expire: the host's, less any large jump ahead that has not lasted yet."""

import time
from dataclasses import astuple, dataclass, fields, replace
from datetime import datetime

from portico.store.database import Database, counter, put
from portico.store.tables import EPOCH, MILLISECOND, counters

LARGE_JUMP = 24 * 3600_000  # ms; more than a night switched off, or a wrong time zone
TRIAL = 24 * 3600_000  # ms of running for which a jump has to last


@dataclass(frozen=True, slots=True)
class _State:
    """In milliseconds. Each is a counter, so that all processes share it and a restart keeps it."""

    believed: int  # the time at the last look
    ahead: int  # how far the host's clock was past that
    running: int  # for how long any process has been looking
    on_trial: int  # the part of `ahead` that is believed once `running` reaches `trial_ends`
    trial_ends: int
    behind_until: int = 0  # while the host's clock is far behind: the `running` at which that is believed


_NAMES = [f"clock {field.name}" for field in fields(_State)]


class RetentionClock:
    """A clock that is wrong cannot be told from a host that was switched off, so both have to wait."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last: tuple[int, float] | None = None  # `running` at this process's last look, and when

    def believed(self, host_time: datetime) -> datetime:
        with self._database.writing() as connection:
            state = _State(*(counter(connection, name) for name in _NAMES))
            state = replace(state, running=self._running(state.running))
            state = _advanced(state, (host_time - EPOCH) // MILLISECOND)
            for name, value in zip(_NAMES, astuple(state), strict=True):
                put(connection, counters, name=name, value=value)
        return host_time if state.behind_until else host_time - state.ahead * MILLISECOND

    def _running(self, stored: int) -> int:
        """Processes that run side by side count their hours once."""
        if self._last:
            stored = max(stored, self._last[0] + round(1000 * (time.monotonic() - self._last[1])))
        self._last = stored, time.monotonic()
        return stored


def _advanced(state: _State, host_time: int) -> _State:
    lead = host_time - state.believed
    # A host with no clock battery starts in the past. Believing that would begin a new trial at each start.
    if lead < -LARGE_JUMP and state.running < (until := state.behind_until or state.running + TRIAL):
        return replace(state, behind_until=until)
    if lead <= LARGE_JUMP:
        return _State(host_time, 0, state.running, 0, 0)
    ahead = lead if lead - state.ahead > LARGE_JUMP else min(lead, state.ahead)
    on_trial, trial_ends = min(state.on_trial, ahead), state.trial_ends
    if state.running >= trial_ends:  # a later jump gets a trial of its own
        ahead -= on_trial
        on_trial, trial_ends = ahead, state.running + TRIAL
    return _State(host_time - ahead, ahead, state.running, on_trial, trial_ends)
