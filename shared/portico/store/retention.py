"""Deleting what has had its time."""

import logging
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Table, func, select, tuple_

from portico.errors import UnavailableError
from portico.settings.retention import Retention
from portico.store.baselines import LIVE
from portico.store.database import Database, counter, put
from portico.store.events import FLOOR
from portico.store.scrubbing import tidy_files
from portico.store.tables import audit, baselines, counters, events, outages, passages, pictures, tokens
from portico.store.values import now

log = logging.getLogger(__name__)

BATCH = 1000  # rows deleted in one transaction, so that a new passage never waits long for its turn
RECORDING_DAYS = 1 / 24  # without a passage, after which a recording is taken to have ended


def expire(database: Database, retention: Retention) -> None:
    """Cheap unless something is due, and any number of processes may call it."""
    held = select(passages.c.seq).where(passages.c.held).correlate(None)
    for named in (True, False):
        due = (pictures.c.named == named) & (pictures.c.stored_at < _ago(retention.picture_days(named)))
        _delete(database, pictures, due & pictures.c.passage_seq.not_in(held))
    cutoff = _ago(retention.passage_days)
    _delete(database, passages, (passages.c.stored_at < cutoff) & passages.c.seq.not_in(held))
    _delete(database, events, events.c.seq <= _raise_floor(database, cutoff))
    _delete(database, outages, (outages.c.started_at < cutoff) & (outages.c.ended_at < cutoff))
    _delete(database, baselines, baselines.c.updated_at < cutoff)
    _delete(
        database, baselines, (baselines.c.updated_at < _ago(RECORDING_DAYS)) & (baselines.c.recording != LIVE)
    )
    _delete(database, audit, audit.c.at < _ago(retention.audit_days))
    _delete(database, tokens, tokens.c.expires_at < now())
    try:
        tidy_files(database)
    except UnavailableError as error:
        log.warning("traces of deleted records are still in the database's files: %s", error)


def _ago(days: float) -> datetime:
    return now() - timedelta(days=days)


def _raise_floor(database: Database, cutoff: datetime) -> int:
    """Cursors expire before their events go, so that no reader skips a gap unawares."""
    # With the + 0, the planner uses the index of times instead of walking back through every event.
    newest_due = select(func.max(events.c.seq + 0)).where(events.c.stored_at < cutoff)
    with database.reading() as connection:
        if (floor := connection.scalar(newest_due)) is None:
            return counter(connection, FLOOR)
    with database.writing() as connection:
        put(connection, counters, name=FLOOR, value=max(floor, counter(connection, FLOOR)))
    return int(floor)


def _delete(database: Database, table: Table, due: ColumnElement[bool]) -> None:
    batch = select(*table.primary_key).where(due).limit(BATCH).correlate(None)
    while True:
        with database.reading() as connection:
            if connection.execute(batch.limit(1)).first() is None:
                return
        with database.writing() as connection:
            connection.execute(table.delete().where(tuple_(*table.primary_key).in_(batch)))
