"""The outbox. An event enters it in the same transaction as its change; `seq` is every reader's cursor."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, select, true

from portico.errors import ConflictError
from portico.store.database import Database, advance, counter, put
from portico.store.history import candidates_of
from portico.store.tables import events, people, readers
from portico.store.values import iso, now

EventType = Literal["identified", "passage", "passage.updated", "person.updated", "person.erased"]
SCHEMA = 1
_CLOCK_SKEW = 60  # seconds by which the clocks of two hosts may differ
HEAD, FLOOR = "events", "events expired"  # counters: the last seq given out, and the last that has expired


class CursorExpiredError(ConflictError):
    """A reader cannot carry on from its cursor without missing events."""


@dataclass(frozen=True, slots=True)
class Event:
    seq: int
    type: EventType
    stored_at: datetime
    data: dict[str, Any]  # the whole event, ready to be sent as JSON


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def head(self) -> int:
        """The cursor from which only future events follow."""
        with self._database.reading() as connection:
            return counter(connection, HEAD)

    def floor(self) -> int:
        """The oldest cursor that has not expired."""
        with self._database.reading() as connection:
            return counter(connection, FLOOR)

    def after(self, seq: int | None, limit: int = 500, types: Collection[EventType] = ()) -> list[Event]:
        """In order; from the oldest kept if `seq` is None; of every type by default. Erasure leaves gaps."""
        with self._database.reading() as connection:
            floor, head = counter(connection, FLOOR), counter(connection, HEAD)
            if seq is not None and not floor <= seq <= head:
                raise CursorExpiredError(
                    f"the cursor {seq} has expired or is another database's: valid ones are {floor} to {head}"
                )
            wanted = (events.c.seq > (seq or 0)) & (events.c.type.in_(types) if types else true())
            return [] if seq == head else read_events(connection, wanted, limit)

    def claim(self, reader: str, holder: str, seconds: float) -> int | None:
        """Take or renew the lease on a named cursor, and give the cursor; None while another holds it.

        A new reader starts at the head.
        """
        with self._database.writing() as connection:
            row = connection.execute(readers.select().where(readers.c.name == reader)).first()
            # A lease that runs for far longer was taken before the clock was set back.
            left = (row.held_until - now()).total_seconds() if row and row.holder not in (None, holder) else 0
            if 0 < left <= seconds + _CLOCK_SKEW:
                return None
            seq: int = row.seq if row else self.head()
            until = now() + timedelta(seconds=seconds)
            put(connection, readers, name=reader, seq=seq, holder=holder, held_until=until)
            return seq

    def advance(self, reader: str, holder: str, seq: int) -> None:
        """Does nothing once the lease has gone to another holder."""
        self._update_reader(reader, holder, {"seq": seq})

    def release(self, reader: str, holder: str) -> None:
        self._update_reader(reader, holder, {"holder": None})

    def _update_reader(self, reader: str, holder: str, values: dict[str, Any]) -> None:
        leased = (readers.c.name == reader) & (readers.c.holder == holder)
        with self._database.writing() as connection:
            connection.execute(readers.update().where(leased), values)


def emit(
    connection: Connection,
    kind: EventType,
    subject: str,
    person_id: str | None,
    fields: dict[str, Any],
    previous_person_id: str | None = None,
) -> None:
    """`fields` mentions nobody: who an event is about is filled in when it is read."""
    seq = advance(connection, HEAD)
    row = {"seq": seq, "type": kind, "subject": subject, "person_id": person_id, "fields": fields}
    connection.execute(events.insert(), {**row, "previous_person_id": previous_person_id, "stored_at": now()})


def emit_about_person(connection: Connection, kind: EventType, person_id: str) -> None:
    emit(connection, kind, person_id, person_id, {"at": iso(now())})


def read_events(connection: Connection, which: ColumnElement[bool], limit: int | None = None) -> list[Event]:
    query = select(events, people.c.name, people.c.external_id).where(which, events.c.fields.is_not(None))
    query = query.outerjoin(people, people.c.id == events.c.person_id).order_by(events.c.seq).limit(limit)
    rows = connection.execute(query).all()
    return [Event(row.seq, row.type, row.stored_at, _as_json(connection, row)) for row in rows]


def _as_json(connection: Connection, row: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    data = {"schema": SCHEMA, "seq": row.seq, "type": row.type, "id": row.subject}
    if row.type.startswith("person."):
        return {**data, "person_id": row.person_id, **row.fields}
    data |= {"person": row.name, "person_id": row.person_id, "external_id": row.external_id, **row.fields}
    if row.type == "passage.updated":
        data["previous_person_id"] = row.previous_person_id
    if "frames" in data:
        data["candidates"] = [asdict(candidate) for candidate in candidates_of(connection, row.subject)]
    return data
