"""Erasing a person: first their rows, then the bytes that those leave behind in the database's files."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection, Select, Table, func, select, union

from portico.errors import ConflictError, UnavailableError
from portico.store import tombstones
from portico.store.audit import Audit
from portico.store.database import Database, among
from portico.store.events import emit_about_person
from portico.store.gallery import mark_changed
from portico.store.keys import drop_picture_keys
from portico.store.ledger import LedgerEntry, LedgerFile, enter, has_entry
from portico.store.people import People
from portico.store.scrubbing import owe_scrub, scrub_if_owed
from portico.store.tables import (
    candidates,
    events,
    ledger,
    passages,
    people,
    photos,
    removed_photos,
    templates,
)
from portico.store.values import now

COUNTED = {"photos": photos, "templates": templates, "passages": passages, "mentions": candidates}
BEYOND_REACH = (
    "backups, exports and disk snapshots made earlier",
    "the photos and staff lists that they were enrolled from",
    "events that webhooks, MQTT subscribers and other readers have already received",
    "face pictures of walks in which they were not named, until those expire",
)
POSTGRESQL_KEEPS = "PostgreSQL's write-ahead log and its replicas"
NOT_SCRUBBED = "traces in the database's files, until a running Portico manages to rewrite them"
NOT_IN_LEDGER = "a later restore on this host, until its ledger can be written"
PASSAGES, ROWS = 50, 1000  # deleted in one step; a passage has pictures to overwrite
ABANDONED = timedelta(seconds=30)  # without a step, after which another process takes an erasure over


@dataclass(frozen=True, slots=True)
class Receipt:
    person_id: str
    erased_at: datetime
    photos: int
    templates: int
    passages: int
    mentions: int  # as a candidate
    events: int
    beyond_reach: tuple[str, ...]


def erase(database: Database, ledger_file: LedgerFile, person_id: str, by: str) -> Receipt:
    with database.reading() as connection:
        counts = _count(connection, person_id)
    with database.writing() as connection:
        People(database).get(person_id)
        _refuse_if_held(connection, person_id)
        begin(database, person_id, by)
    beyond_reach = [*BEYOND_REACH, *([POSTGRESQL_KEEPS] if database.kind == "postgresql" else [])]
    if failure := ledger_file.try_update():
        beyond_reach.append(f"{NOT_IN_LEDGER} ({failure})")
    finish(database, person_id)
    try:
        scrub_if_owed(database)
    except UnavailableError as error:
        beyond_reach.append(f"{NOT_SCRUBBED} ({error})")
    return Receipt(person_id, now(), **counts, beyond_reach=tuple(beyond_reach))


def begin(database: Database, person_id: str, by: str) -> None:
    """Once this commits they are not recognised, and the rest follows even if this process dies."""
    with database.writing() as connection:
        if not has_entry(connection, "person.erased", person_id):
            Audit(database).record(by, "person.erased", person_id)
        _leave_tombstones(connection, person_id)
        connection.execute(people.update().where(people.c.id == person_id), {"active": False})
        mark_changed(connection, person_id)


def finish(database: Database, person_id: str) -> None:
    database.in_turns(partial(_step, person_id=person_id))


def finish_abandoned(database: Database) -> None:
    """Those in the ledger who are still there."""
    is_idle = ~ledger.c.at.between(now() - ABANDONED, now() + ABANDONED)
    begun = select(ledger.c.subject).where(ledger.c.action == "person.erased", is_idle)
    with database.reading() as connection:
        left = connection.scalars(select(people.c.id).where(people.c.id.in_(begun))).all()
    for person_id in left:
        finish(database, person_id)


def _count(connection: Connection, person_id: str) -> dict[str, int]:
    counts = {
        kind: connection.scalar(select(func.count()).where(table.c.person_id == person_id)) or 0
        for kind, table in COUNTED.items()
    }
    theirs = select(passages.c.id).where(passages.c.person_id == person_id)
    blanked = union(
        select(events.c.seq).where(events.c.person_id == person_id),
        select(events.c.seq).where(events.c.subject.in_(theirs), events.c.fields.is_not(None)),
    )
    return counts | {"events": connection.scalar(select(func.count()).select_from(blanked.subquery())) or 0}


def _refuse_if_held(connection: Connection, person_id: str) -> None:
    held = select(passages.c.id, passages.c.person_id).where(passages.c.held)  # few, unlike their passages
    if theirs := [row.id for row in connection.execute(held) if row.person_id == person_id]:
        raise ConflictError(
            f"nothing was erased: release this person's held passages first ({', '.join(theirs)})"
        )


def _leave_tombstones(connection: Connection, person_id: str) -> None:
    digests = union(*(select(t.c.digest).where(t.c.person_id == person_id) for t in (photos, removed_photos)))
    left = [tombstones.of_photo(digest) for digest in connection.scalars(digests)]
    if external_id := connection.scalar(select(people.c.external_id).where(people.c.id == person_id)):
        left.append(tombstones.of_external_id(external_id))
    tombstones.add(connection, left)
    enter(connection, LedgerEntry("person.erased", person_id, left))


def _step(connection: Connection, person_id: str) -> bool:
    """Whether there is more to do. The person's own row goes last, since everything cascades from it."""
    if not connection.scalar(select(people.c.id).where(people.c.id == person_id)):
        return False  # another process has finished it
    if _delete_some(connection, person_id):
        theirs = (ledger.c.action == "person.erased") & (ledger.c.subject == person_id)
        connection.execute(ledger.update().where(theirs), {"at": now()})
        return True
    _leave_tombstones(connection, person_id)  # a photo may have come meanwhile
    connection.execute(people.delete().where(people.c.id == person_id))
    mark_changed(connection, person_id)
    emit_about_person(connection, "person.erased", person_id)
    owe_scrub(connection)
    return False


def _delete_some(connection: Connection, person_id: str) -> bool:
    blank = events.update().values(person_id=None, fields=None)
    theirs = _first_of(person_id, passages, PASSAGES).add_columns(passages.c.id)
    if walks := connection.execute(theirs).all():
        seqs = [walk.seq for walk in walks]
        connection.execute(blank.where(events.c.subject.in_([walk.id for walk in walks])))
        connection.execute(passages.delete().where(passages.c.seq.in_(seqs)))
        drop_picture_keys(connection, seqs)
        return True
    return any(
        connection.execute(change.where(among(table, _first_of(person_id, table, ROWS)))).rowcount
        for table, change in ((candidates, candidates.delete()), (events, blank))
    )


def _first_of(person_id: str, table: Table, limit: int) -> Select[*tuple[Any, ...]]:
    """Asked for equality, PostgreSQL looks for a frequent person by reading the table from its start."""
    theirs = table.c.person_id.between(person_id, person_id)
    return select(*table.primary_key).where(theirs).order_by(table.c.person_id).limit(limit)
