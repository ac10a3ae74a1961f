"""Backups. Each is a SQLite database, whichever kind it was taken from or is restored into."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import JSON, URL, Connection, MetaData, NullPool, create_engine, exc, func, select

from portico.errors import ConflictError, InputError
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
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
    else:
        with (
            closing(Database(sqlite_url(file))) as copy,
            copy.writing() as target,
            database.reading() as source,
        ):
            _copy(source, target)
    with _opened(file) as (connection, _):
        return _counts(connection)


def restore(database: Database, file: Path, by: str) -> dict[str, int]:
    """All of it or nothing, and never over people or passages.

    The tables are made anew as the backup has them, filled, and then migrated. So an older backup
    is neither changed nor copied to a third place.
    """
    with _opened(file) as (source, revision):
        create, upgrade = schema.load_upgrade(revision), schema.load_upgrade()
        with database.writing() as target:
            if any(_counts(target).values()):
                raise ConflictError(
                    f"the database {database.name} holds people or passages: restore into a new one"
                )
            schema.drop(target)
            create(target)
            _copy(source, target)
            upgrade(target)
            Audit(database).record(by, "database.restored")
            return _counts(target)


@contextmanager
def _opened(file: Path) -> Iterator[tuple[Connection, str]]:
    """Opens a backup without writing to it, so that it may lie on a read-only disk. Gives its schema too."""
    if not file.is_file():
        raise InputError(f"{file} is not a file")
    # Only a log beside it, as a live database has, holds anything that "immutable" would overlook.
    how = {"mode": "ro"} if Path(f"{file}-wal").exists() else {"immutable": "1"}
    url = URL.create("sqlite", database=file.absolute().as_uri(), query={**how, "uri": "true"})
    with create_engine(url, poolclass=NullPool).connect() as connection:
        yield connection, _checked_revision(connection, file)


def _checked_revision(connection: Connection, file: Path) -> str:
    try:
        connection.exec_driver_sql("BEGIN")
        sound = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
        if sound and (revision := schema.revision(connection, str(file))):
            return revision
    except exc.DBAPIError:
        pass
    raise InputError(f"{file} is damaged, or is not a backup of Portico's")


def _copy(source: Connection, target: Connection) -> None:
    """Between two databases of one schema, of which the target is empty."""
    sources, targets = _tables(source).tables, _tables(target).sorted_tables
    for table in (table for table in targets if table.name in sources):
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


def _counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.scalar(select(func.count()).select_from(table)) or 0
        for table in (people, photos, passages)
    }
