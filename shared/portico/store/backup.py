"""Backups. Each is a SQLite database, whichever kind it was taken from or is restored into."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import cast

from sqlalchemy import JSON, URL, Connection, MetaData, NullPool, create_engine, exc, func, select

from portico.errors import InputError
from portico.store import schema
from portico.store.audit import Audit
from portico.store.database import Database
from portico.store.engines import sqlite_url
from portico.store.tables import Json, passages, people, photos

BATCH = 200  # rows in memory at a time; some are photos


def back_up(database: Database, file: Path, by: str) -> dict[str, int]:
    """Copy one moment of a database that may be in use into an empty file, and count what that holds."""
    Audit(database).record(by, "database.backed_up")
    if database.kind == "sqlite":
        with database.maintaining() as connection:
            # Python runs a signal's handler only between statements, or in a callback such as this.
            driver = cast(sqlite3.Connection, connection.connection.dbapi_connection)
            driver.set_progress_handler(lambda: 0, 1000)
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
    else:
        with (
            closing(Database(sqlite_url(file))) as new,
            new.writing() as target,
            database.reading() as source,
        ):
            copy(source, target)
    with opened(file) as (connection, _):
        return count(connection)


@contextmanager
def opened(file: Path) -> Iterator[tuple[Connection, str]]:
    """A backup, checked, and its schema."""
    with read_only(file) as connection:
        yield connection, _checked_revision(connection, file)


def read_only(file: Path) -> Connection:
    """Writes nothing, so that the file may lie on a read-only disk."""
    if not file.is_file():
        raise InputError(f"{file} is not a file")
    # Only a log beside it, as a live database has, holds anything that "immutable" would overlook.
    in_use = any(Path(f"{file}-{log}").exists() for log in ("wal", "journal"))
    how = {"mode": "ro"} if in_use else {"immutable": "1"}
    url = URL.create("sqlite", database=file.absolute().as_uri(), query={**how, "uri": "true"})
    return create_engine(url, poolclass=NullPool).connect()


def _checked_revision(connection: Connection, file: Path) -> str:
    try:
        connection.exec_driver_sql("BEGIN")
        sound = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
        if sound and (revision := schema.revision(connection, str(file))):
            return revision
    except exc.DBAPIError:
        pass
    raise InputError(f"{file} is damaged, or is not a backup of Portico's")


def copy(source: Connection, target: Connection) -> None:
    """Between two databases of one schema, of which the target is new."""
    sources, targets = _tables(source).tables, _tables(target).sorted_tables
    for table in (table for table in targets if table.name in sources):
        target.execute(table.delete())  # the rows that migrations start it with
        with source.execute(sources[table.name].select().execution_options(yield_per=BATCH)) as rows:
            for batch in rows.partitions():
                target.execute(table.insert(), [row._asdict() for row in batch])


def _tables(connection: Connection) -> MetaData:
    """As this database has them, which may be as an earlier version did."""
    found = MetaData()
    found.reflect(connection, only=lambda name, _: name != schema.VERSION_TABLE)
    for column in (column for table in found.tables.values() for column in table.columns):
        if isinstance(column.type, JSON):
            column.type = Json  # or else SQL's NULL would arrive as JSON's null
    return found


def count(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.scalar(select(func.count()).select_from(table)) or 0
        for table in (people, photos, passages)
    }
