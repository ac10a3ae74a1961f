"""Backups. Each is a SQLite database, whichever kind it was taken from or is restored into."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, exc, func, select

from portico.errors import ConflictError, InputError
from portico.store import schema
from portico.store.audit import Audit
from portico.store.database import Database
from portico.store.engines import sqlite_url
from portico.store.tables import metadata, passages, people, photos

BATCH = 200  # rows in memory at a time; some are photos


def back_up(database: Database, file: Path, by: str) -> dict[str, int]:
    """Copy one moment of a database that may be in use into an empty file, and count what that holds."""
    Audit(database).record(by, "database.backed_up")
    if database.kind == "sqlite":
        with database.maintaining() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
    else:
        with (
            closing(Database(sqlite_url(file))) as copy,
            copy.writing() as target,
            database.reading() as source,
        ):
            _copy(source, target)
    with _opened(file) as connection:
        return _counts(connection)


def restore(database: Database, file: Path, by: str) -> dict[str, int]:
    """All of it or nothing, and never over people or passages."""
    with _opened(file) as source, database.writing() as target:
        if any(_counts(target).values()):
            raise ConflictError(
                f"the database {database.name} holds people or passages: restore into a new one"
            )
        _copy(source, target)
        Audit(database).record(by, "database.restored")
        return _counts(target)


@contextmanager
def _opened(file: Path) -> Iterator[Connection]:
    """Opens a backup without writing to it, so that it may lie on a read-only disk."""
    if not file.is_file():
        raise InputError(f"{file} is not a file")
    # Only a log beside it, as a live database has, holds anything that "immutable" would overlook.
    how = {"mode": "ro"} if Path(f"{file}-wal").exists() else {"immutable": "1"}
    url = URL.create("sqlite", database=file.absolute().as_uri(), query={**how, "uri": "true"})
    with create_engine(url, poolclass=NullPool).connect() as connection:
        _check(connection, file)
        yield connection


def _check(connection: Connection, file: Path) -> None:
    try:
        connection.exec_driver_sql("BEGIN")
        sound = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
        if sound and schema.is_current(connection, str(file)):
            return
    except exc.DBAPIError:
        pass
    raise InputError(f"{file} is damaged, or is not a backup by this version of Portico")


def _copy(source: Connection, target: Connection) -> None:
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())
    for table in metadata.sorted_tables:
        with source.execute(table.select().execution_options(yield_per=BATCH)) as rows:
            for batch in rows.partitions():
                target.execute(table.insert(), [row._asdict() for row in batch])


def _counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.scalar(select(func.count()).select_from(table)) or 0
        for table in (people, photos, passages)
    }
