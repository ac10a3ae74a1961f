"""Erasing a person: first their rows, then the bytes that those leave behind in the database's files."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from portico.errors import ConflictError, UnavailableError
from portico.store.audit import Audit
from portico.store.database import Database, put
from portico.store.events import emit_about_person
from portico.store.gallery import mark_changed
from portico.store.people import People, tombstone
from portico.store.scrubbing import owe_scrub, scrub_if_owed
from portico.store.tables import candidates, erased, events, passages, people, photos, templates
from portico.store.values import now

COUNTED = {"photos": photos, "templates": templates, "passages": passages, "mentions": candidates}
BEYOND_REACH = (
    "backups, exports and disk snapshots made earlier",
    "the photos and staff lists that they were enrolled from",
    "events that webhooks, MQTT subscribers and other readers have already received",
    "face pictures of walks in which they were not named, until those expire",
)
POSTGRESQL_KEEPS = "PostgreSQL's write-ahead log, its replicas, and old rows that a reader still had open"
NOT_SCRUBBED = "traces in the database's files, until a running Portico manages to rewrite them"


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


def erase(database: Database, person_id: str, by: str) -> Receipt:
    with database.writing() as connection:
        person = People(database).get(person_id)
        _refuse_if_held(connection, person_id)
        counts = {
            kind: connection.scalar(select(func.count()).where(table.c.person_id == person_id)) or 0
            for kind, table in COUNTED.items()
        }
        counts["events"] = _blank_events(connection, person_id)
        connection.execute(people.delete().where(people.c.id == person_id))  # the rest cascades
        if person.external_id:
            put(connection, erased, digest=tombstone(person.external_id))
        mark_changed(connection, person_id)
        emit_about_person(connection, "person.erased", person_id)
        Audit(database).record(by, "person.erased", person_id)
        owe_scrub(connection)
    beyond_reach = [*BEYOND_REACH, *([POSTGRESQL_KEEPS] if database.kind == "postgresql" else [])]
    try:
        scrub_if_owed(database)
    except UnavailableError as error:
        beyond_reach.append(f"{NOT_SCRUBBED} ({error})")
    return Receipt(person_id, now(), **counts, beyond_reach=tuple(beyond_reach))


def _refuse_if_held(connection: Connection, person_id: str) -> None:
    query = select(passages.c.id).where(passages.c.person_id == person_id, passages.c.held)
    if held := connection.scalars(query).all():
        raise ConflictError(
            f"nothing was erased: release this person's held passages first ({', '.join(held)})"
        )


def _blank_events(connection: Connection, person_id: str) -> int:
    theirs = select(passages.c.id).where(passages.c.person_id == person_id)
    blank = events.update().values(person_id=None, fields=None)
    conditions = (
        events.c.person_id == person_id,
        events.c.subject.in_(theirs) & events.c.fields.is_not(None),
    )
    return sum(connection.execute(blank.where(condition)).rowcount for condition in conditions)
