"""Removing the bytes that deleted rows leave behind in the database's files.

Only the small tables that hold names and keys are rewritten, each by itself. See keys.py for the rest.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy import Connection, Table, exc, text

from portico.errors import UnavailableError
from portico.store import engines
from portico.store.database import PAUSE, Database, advance, counter, put
from portico.store.tables import counters, holds, people, photo_keys, picture_keys

REWRITTEN = (people, holds, photo_keys, picture_keys)
ERASURES, SCRUBBED = "erasures", "erasures scrubbed"  # counters; the second lags while a scrub is owed
MOMENT = 100  # ms; longer than any read but a backup or the loading of a large gallery
_LOCK_NOT_AVAILABLE = "55P03"
# Autovacuum's workers have no user, and VACUUM FULL does not wait for them.
_OLDER_READERS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    " AND usename IS NOT NULL AND age(backend_xmin) > age(CAST(:xid AS xid))"
)


def owe_scrub(connection: Connection) -> None:
    """Commits with the erasure, so that another process scrubs if this one cannot."""
    advance(connection, ERASURES)


def scrub_if_owed(database: Database) -> None:
    with database.reading() as connection:
        erasures = counter(connection, ERASURES)
        if erasures == counter(connection, SCRUBBED):
            return
    with database.maintaining() as connection:
        (_scrub_sqlite if database.kind == "sqlite" else _scrub_postgresql)(connection)
    with database.writing() as connection:
        put(connection, counters, name=SCRUBBED, value=erasures)


def tidy_files(database: Database) -> None:
    """SQLite zeroes a deleted row in its log, which a quiet site may not copy to the file for days.

    While the log is in use, a scrub is either under way or would only add to the log.
    """
    with database.maintaining() as connection:
        if database.kind == "sqlite" and not _empty_log(connection):
            return
    scrub_if_owed(database)


def _scrub_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")  # or emptying a table would cascade
    connection.exec_driver_sql("PRAGMA temp_store = MEMORY")
    connection.exec_driver_sql("PRAGMA cache_size = -65536")  # kB; so that no page is written twice
    for table in REWRITTEN:
        with _resting_after():
            _refill(connection, table)
    _wait_for(partial(_empty_log, connection))


def _refill(connection: Connection, table: Table) -> None:
    """`secure_delete` zeroes deleted rows and freed pages, but not the copies that page splits leave.

    Between tables that are alike, SQLite copies rows and indexes as they lie, with no sorting.
    """
    connection.exec_driver_sql("ATTACH ':memory:' AS spare")
    definitions = text("SELECT name, sql FROM sqlite_master WHERE tbl_name = :name AND sql NOT NULL")
    for name, sql in connection.execute(definitions, {"name": table.name}).all():
        kind = "INDEX" if name != table.name else "TABLE"
        connection.exec_driver_sql(sql.replace(f"{kind} ", f"{kind} spare.", 1))
    for statement in (
        "BEGIN IMMEDIATE",
        f"INSERT INTO spare.{table.name} SELECT * FROM main.{table.name}",
        f"DELETE FROM main.{table.name}",
        f"INSERT INTO main.{table.name} SELECT * FROM spare.{table.name}",
        "COMMIT",
        "DETACH spare",
    ):
        connection.exec_driver_sql(statement)


def _empty_log(connection: Connection) -> bool:
    """Writers wait only for the second pass, which has little left to copy and gives up after a moment."""
    connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {MOMENT}")
    return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


def _scrub_postgresql(connection: Connection) -> None:
    """A plain VACUUM frees a row's space without overwriting it. A full one keeps what a reader may see.

    The planner takes no samples of names or keys, but its catalogue may hold dead ones from before that.
    """
    after_erasure = {"xid": connection.scalar(text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)"))}
    _wait_for(lambda: not connection.scalar(_OLDER_READERS, after_erasure))
    connection.exec_driver_sql(f"SET lock_timeout = {MOMENT}")  # everybody else queues behind this wait
    for name in (*(table.name for table in REWRITTEN), "pg_statistic"):
        with _resting_after():
            _wait_for(partial(_vacuum, connection, name))


def _vacuum(connection: Connection, table: str) -> bool:
    try:
        connection.exec_driver_sql(f"VACUUM FULL {table}")
    except exc.OperationalError as error:
        if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
            return False
        raise
    return True


@contextmanager
def _resting_after() -> Iterator[None]:
    """For as long as it took, so that no writer has to wait through two rewrites."""
    start = time.monotonic()
    yield
    time.sleep(time.monotonic() - start)


def _wait_for(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + engines.PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise UnavailableError("another program is in the middle of reading the database")
        time.sleep(PAUSE)
