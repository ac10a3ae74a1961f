"""The ledger of erasures and revocations, which a restore must not undo. It holds ids and hashes only.

An entry commits with its change, in the database, where every host sees it. Each host copies the
entries to a SQLite file in its home folder, which outlives the database.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from sqlalchemy import Connection, NullPool, create_engine, func, select
from sqlalchemy.dialects.sqlite import insert

from portico.errors import UnavailableError
from portico.store import engines
from portico.store.database import Database, put, translating
from portico.store.tables import counters, ledger, metadata
from portico.store.values import now

FILE_NAME = "ledger.db"
SITE = "site "  # starts the name of a counter that tells this database and its backups from any other
Action = Literal["person.erased", "token.revoked"]


@dataclass(frozen=True, slots=True)
class LedgerEntry:
    action: Action
    subject: str  # a person's id or a token's
    tombstones: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Ledger:
    entries: list[LedgerEntry]
    counters: dict[str, int]  # the highest that each has been

    @classmethod
    def of(cls, connection: Connection) -> Self:
        """Of a database, a backup or a ledger's file, which all have the same two tables."""
        rows = connection.execute(select(ledger.c.action, ledger.c.subject, ledger.c.tombstones))
        entries = [LedgerEntry(*row) for row in rows]
        return cls(entries, {row.name: row.value for row in connection.execute(counters.select())})

    @property
    def sites(self) -> set[str]:
        return {name for name in self.counters if name.startswith(SITE)}

    def missing_from(self, other: Self) -> list[LedgerEntry]:
        known = {(entry.action, entry.subject): set(entry.tombstones) for entry in other.entries}
        return [
            entry
            for entry in self.entries
            if (key := (entry.action, entry.subject)) not in known or set(entry.tombstones) - known[key]
        ]


def enter(connection: Connection, entry: LedgerEntry) -> None:
    put(connection, ledger, action=entry.action, subject=entry.subject, at=now(), tombstones=entry.tombstones)


def has_entry(connection: Connection, action: Action, subject: str) -> bool:
    query = select(ledger.c.subject).where(ledger.c.action == action, ledger.c.subject == subject)
    return connection.scalar(query) is not None


class LedgerFile:
    """It only grows, so an empty database that takes the old one's place takes nothing from it."""

    def __init__(self, database: Database, path: Path) -> None:
        self._database = database
        self.path = path

    def update(self) -> None:
        with self._database.reading() as connection:
            current = Ledger.of(connection)
        with self._writing() as connection:
            for entry in current.missing_from(Ledger.of(connection)):
                enter(connection, entry)
            add = insert(counters)
            highest = {"value": func.max(counters.c.value, add.excluded.value)}
            rows = [{"name": name, "value": value} for name, value in current.counters.items()]
            connection.execute(add.on_conflict_do_update(index_elements=["name"], set_=highest), rows)

    def try_update(self) -> UnavailableError | None:
        """For after a change that has committed, and stands whatever becomes of this."""
        try:
            self.update()
        except UnavailableError as error:
            return error
        return None

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        """With no write-ahead log, so that the one file can be copied to another host."""
        arguments = {"timeout": engines.PATIENCE, "isolation_level": None}
        engine = create_engine(engines.sqlite_url(self.path), poolclass=NullPool, connect_args=arguments)
        with translating(f"the ledger {self.path}"):
            engines.create_private(self.path)
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                metadata.create_all(connection, [counters, ledger])
                yield connection
