"""Transactions, and the boundary at which a database's errors become Portico's."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import URL, ColumnElement, Connection, Select, Table, bindparam, exc, select, tuple_

from portico.errors import InputError, UnavailableError
from portico.store import schema
from portico.store.engines import PATIENCE, describe, new_engine
from portico.store.tables import counters

TURN = 0.1  # seconds for which a long job holds the writers' lock
PAUSE = 0.11  # seconds for which it then lets go; a writer that waits for SQLite asks every 0.1 s
WRITERS_LOCK = int.from_bytes(b"portico")
BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    # The server ends the session of a writer that was paused with the lock in its hands.
    "postgresql": f"SET LOCAL lock_timeout = '{PATIENCE}s';"
    f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE}s';"
    f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})",
}
BEGIN_READING = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}
_COUNTER = select(counters.c.value).where(counters.c.name == bindparam("name"))  # made once: it is polled


class Database:
    """Writers take turns, on PostgreSQL as on SQLite; readers see one snapshot and hold nobody up.

    So counters rise in commit order, and what a writer has checked stays true until it commits.
    """

    def __init__(self, url: URL) -> None:
        self.name = describe(url)
        self._engine = new_engine(url)
        self.kind = self._engine.dialect.name
        self._migrated = False
        self._thread = threading.local()

    def reading(self) -> AbstractContextManager[Connection]:
        self._migrate()
        return self._transaction(BEGIN_READING[self.kind])

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Reading and writing within it join it."""
        self._migrate()
        outer = getattr(self._thread, "writer", None)
        with self._transaction(BEGIN_WRITING[self.kind]) as connection:
            self._thread.writer = connection
            try:
                yield connection
            finally:
                self._thread.writer = outer

    def in_turns(self, step: Callable[[Connection], bool]) -> None:
        """Repeat a small step for as long as it says that there is more, and let other writers in between."""
        while True:
            with self.writing() as connection:
                deadline = time.monotonic() + TURN
                while (more := step(connection)) and time.monotonic() < deadline:
                    pass
            if not more:
                return
            if not getattr(self._thread, "writer", None):
                time.sleep(PAUSE)

    @contextmanager
    def maintaining(self) -> Iterator[Connection]:
        """For statements that cannot run in a transaction. What is set on the connection ends with it."""
        self._migrate()
        with self._translating(), self._engine.connect() as connection:
            if self.kind == "postgresql":
                connection.execution_options(isolation_level="AUTOCOMMIT")
            try:
                yield connection
            finally:
                connection.invalidate()

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        if self._migrated:
            return
        with self._transaction(BEGIN_READING[self.kind]) as connection:
            current = schema.is_current(connection, self.name)
        if not current:
            upgrade = schema.load_upgrade()  # a slow import, kept outside the lock
            with self._transaction(BEGIN_WRITING[self.kind]) as connection:
                upgrade(connection)
        self._migrated = True

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._translating():
            if writer := getattr(self._thread, "writer", None):
                yield writer
                return
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection

    def _translating(self) -> AbstractContextManager[None]:
        return translating(f"the database {self.name}")


@contextmanager
def translating(what: str) -> Iterator[None]:
    try:
        yield
    except (exc.DataError, exc.IntegrityError, UnicodeEncodeError, OverflowError) as error:
        raise InputError(f"a value does not fit the database: {_cause(error)}") from None
    except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
        raise UnavailableError(f"{what} is unavailable: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """The driver's first line: the later ones may quote rows."""
    cause = " ".join(str(getattr(error, "orig", error)).partition("\n")[0].split())
    return "another program keeps it locked" if cause == "database is locked" else cause


def among(table: Table, keys: Select[*tuple[Any, ...]]) -> ColumnElement[bool]:
    """The rows whose primary keys a query gives: an update or a delete takes no LIMIT of its own."""
    return tuple_(*table.primary_key).in_(keys.correlate(None))


def put(connection: Connection, table: Table, **values: Any) -> None:
    """Update the row with this primary key, or else insert it. No other writer can come between."""
    same_key = [column == values[column.name] for column in table.primary_key]
    if not connection.execute(table.update().where(*same_key), values).rowcount:
        connection.execute(table.insert(), values)


def counter(connection: Connection, name: str) -> int:
    return connection.scalar(_COUNTER, {"name": name}) or 0


def advance(connection: Connection, name: str) -> int:
    """A counter's next number. Unlike a sequence it rolls back, and is copied with the tables."""
    value = counter(connection, name) + 1
    put(connection, counters, name=name, value=value)
    return value
