"""Deleting what has had its time."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, Connection, Table, func, literal_column, select, type_coerce

from portico.errors import UnavailableError
from portico.settings.retention import Retention
from portico.store.baselines import LIVE
from portico.store.clock import LARGE_JUMP, RetentionClock
from portico.store.database import Database, among, counter, put
from portico.store.erasure import finish_abandoned
from portico.store.events import FLOOR
from portico.store.keys import drop_picture_keys
from portico.store.ledger import LedgerFile
from portico.store.scrubbing import tidy_files
from portico.store.tables import (
    MILLISECOND,
    Time,
    audit,
    baselines,
    counters,
    events,
    outages,
    passages,
    pictures,
    tokens,
)
from portico.store.values import iso, now

log = logging.getLogger(__name__)

BATCH = 200  # rows deleted in one step
RECORDING = timedelta(hours=1)  # without a passage, after which a recording is taken to have ended


class Housekeeping:
    """Cheap unless something is due, and any number of processes may do it."""

    def __init__(self, database: Database, retention: Retention, ledger_file: LedgerFile) -> None:
        self._database = database
        self._retention = retention
        self._ledger_file = ledger_file
        self._clock = RetentionClock(database)
        self._warned_of_clock = self._warned_of_ledger = False

    def run(self) -> None:
        if (failure := self._ledger_file.try_update()) and not self._warned_of_ledger:
            log.warning("a restore on this host would undo erasures and revocations: %s", failure)
        self._warned_of_ledger = bool(failure)
        finish_abandoned(self._database)
        self._expire()
        try:
            tidy_files(self._database)
        except UnavailableError as error:
            log.warning("traces of deleted records are still in the database's files: %s", error)

    def _expire(self) -> None:
        host_time = now()
        time = self._clock.believed(host_time)
        self._raise_floor(time)
        for table, due in self._due(time):
            if self._any(table, due):
                self._database.in_turns(partial(_delete_some, table=table, due=due))
        if time == host_time:
            self._warned_of_clock = False
        elif not self._warned_of_clock and any(self._any(*due) for due in self._due(host_time)):
            self._warned_of_clock = True
            log.warning(
                "the clock says %s, which is %.0f days later than expected. In case it is wrong, records "
                "that this makes due are kept until Portico has run for 24 hours",
                iso(host_time),
                (host_time - time) / timedelta(days=1),
            )

    def _due(self, time: datetime) -> Iterator[tuple[Table, ColumnElement[bool]]]:
        held = select(passages.c.seq).where(passages.c.held).correlate(None)
        floor = select(counters.c.value).where(counters.c.name == FLOOR).scalar_subquery()
        for named in (True, False):
            old = pictures.c.stored_at < time - timedelta(days=self._retention.picture_days(named))
            yield pictures, (pictures.c.named == named) & old & pictures.c.passage_seq.not_in(held)
        cutoff = time - timedelta(days=self._retention.passage_days)
        yield passages, (passages.c.stored_at < cutoff) & passages.c.seq.not_in(held)
        # One that was stored while the clock was ahead goes with its event.
        postdated = (passages.c.stored_at > time + LARGE_JUMP * MILLISECOND) & (passages.c.seq <= floor)
        yield passages, postdated & passages.c.seq.not_in(held)
        yield events, events.c.seq <= floor
        yield outages, (outages.c.started_at < cutoff) & (outages.c.ended_at < cutoff)
        yield baselines, baselines.c.updated_at < cutoff
        yield baselines, (baselines.c.updated_at < time - RECORDING) & (baselines.c.recording != LIVE)
        yield audit, audit.c.at < time - timedelta(days=self._retention.audit_days)
        yield tokens, tokens.c.expires_at < time

    def _any(self, table: Table, due: ColumnElement[bool]) -> bool:
        with self._database.reading() as connection:
            return connection.execute(select(*table.primary_key).where(due).limit(1)).first() is not None

    def _raise_floor(self, time: datetime) -> None:
        """Cursors expire before their events go, so that no reader skips a gap unawares.

        An event that was stored while the clock was behind does not take the earlier ones with it.
        """
        cutoff = time - timedelta(days=self._retention.passage_days)
        # Each + 0 keeps the planner off that column's index, which would lead it through every event.
        newest_due = select(func.max(events.c.seq + 0)).where(events.c.stored_at < cutoff)
        stored_at = type_coerce(events.c.stored_at + literal_column("0"), Time)
        kept = select(events.c.seq).where(stored_at.between(cutoff, time + LARGE_JUMP * MILLISECOND))
        with self._database.reading() as connection:
            if (floor := connection.scalar(newest_due)) is None:
                return
            if oldest_kept := connection.scalar(kept.order_by(events.c.seq).limit(1)):
                floor = min(floor, oldest_kept - 1)
        with self._database.writing() as connection:
            put(connection, counters, name=FLOOR, value=max(floor, counter(connection, FLOOR)))


def _delete_some(connection: Connection, table: Table, due: ColumnElement[bool]) -> bool:
    batch = among(table, select(*table.primary_key).where(due).limit(BATCH))
    deleted = connection.scalars(table.delete().where(batch).returning(*table.primary_key)).all()
    if table in (passages, pictures):  # the key of each begins with the passage's `seq`
        drop_picture_keys(connection, deleted)
    return len(deleted) == BATCH
