"""Removing the bytes that deleted rows leave behind in the database's files."""

import shutil
import time
from pathlib import Path

from sqlalchemy import Connection

from portico.errors import UnavailableError
from portico.store import engines
from portico.store.database import Database, advance, counter, put
from portico.store.tables import counters

ERASURES, SCRUBBED = "erasures", "erasures scrubbed"  # counters; the second lags while a scrub is owed
MOMENT = 100  # ms; longer than any read but a backup or the loading of a large gallery


def owe_scrub(connection: Connection) -> None:
    """Commits with the erasure, so that another process scrubs if this one cannot."""
    advance(connection, ERASURES)


def scrub_if_owed(database: Database) -> None:
    with database.reading() as connection:
        erasures = counter(connection, ERASURES)
        if erasures == counter(connection, SCRUBBED):
            return
    with database.maintaining() as connection:
        if database.kind == "sqlite":
            _check_room(Path(database.name))
            _scrub_sqlite(connection)
        else:
            _scrub_postgresql(connection)
    with database.writing() as connection:
        put(connection, counters, name=SCRUBBED, value=erasures)


def tidy_files(database: Database) -> None:
    """SQLite zeroes a deleted row in its log, which a quiet site may not copy to the file for days.

    While the log is in use, a scrub is either under way or would only add the whole file to the log.
    """
    with database.maintaining() as connection:
        if database.kind == "sqlite" and not _empty_log(connection):
            return
    scrub_if_owed(database)


def _check_room(file: Path) -> None:
    """Or each minute's attempt would fill the disk, with every writer waiting, and then fail."""
    needed = 2 * file.stat().st_size  # a temporary copy, and the log
    if shutil.disk_usage(file).free < needed:
        raise UnavailableError(f"rewriting {file} needs {needed / 1e6:,.0f} MB of free space")


def _scrub_sqlite(connection: Connection) -> None:
    """`secure_delete` zeroes a deleted row, but not the copies that earlier page splits left of it."""
    connection.exec_driver_sql("VACUUM")
    deadline = time.monotonic() + engines.PATIENCE
    while not _empty_log(connection):
        if time.monotonic() > deadline:
            raise UnavailableError("another program is in the middle of reading the database")
        time.sleep(0.02)


def _scrub_postgresql(connection: Connection) -> None:
    """A plain VACUUM frees a row's space without overwriting it."""
    connection.exec_driver_sql(f"SET lock_timeout = '{engines.PATIENCE}s'")
    connection.exec_driver_sql(
        "VACUUM (FULL, ANALYZE) people, photos, origins, conditions, templates, baselines, pictures"
    )


def _empty_log(connection: Connection) -> bool:
    """It gives up after a moment, since writers have to wait for as long as it does."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {MOMENT}")
    try:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(engines.PATIENCE * 1000)}")
