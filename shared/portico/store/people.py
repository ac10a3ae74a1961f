"""The enrolled people."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypedDict, Unpack

from sqlalchemy import ColumnElement, Connection, Row, func, or_, select

from portico.errors import ConflictError, InputError, NotFoundError
from portico.store import tombstones
from portico.store.audit import Audit
from portico.store.database import Database
from portico.store.events import emit_about_person
from portico.store.gallery import mark_changed
from portico.store.paging import PAGE, Page, read_page
from portico.store.tables import origins, passages, people, photos
from portico.store.tombstones import ErasedError
from portico.store.values import clean_name, clean_note, new_id, normalised, now


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    external_id: str | None
    name: str  # need not be unique
    consent: str
    active: bool  # an inactive person is not recognised, and keeps their history
    active_until: datetime | None
    threshold: float | None  # the least score that names them; it can only raise the common one
    created_at: datetime
    photo_id: str | None  # the first of their photos; a passage's face only if they have no other
    photo_count: int
    last_seen: datetime | None  # when their latest passage started


class Details(TypedDict, total=False):
    external_id: str | None
    consent: str
    active: bool
    active_until: datetime | None
    threshold: float | None


DEFAULTS = Details(external_id=None, consent="", active=True, active_until=None, threshold=None)
_theirs = photos.c.person_id == people.c.id
_portraits_first = (
    select(photos.c.id).outerjoin(origins).order_by(origins.c.photo_id.is_not(None), photos.c.created_at)
)
_PEOPLE = select(
    people,
    _portraits_first.where(_theirs).limit(1).label("photo_id"),
    select(func.count()).where(_theirs).label("photo_count"),
    select(func.max(passages.c.started_at)).where(passages.c.person_id == people.c.id).label("last_seen"),
)


class People:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._audit = Audit(database)

    def create(self, name: str, *, by: str, revive: bool = False, **details: Unpack[Details]) -> Person:
        """`revive` allows the external id of somebody who was erased."""
        values = {"id": (person_id := new_id()), "created_at": now(), **_cleaned(name, DEFAULTS | details)}
        with self._database.writing() as connection:
            self._claim(connection, values["external_id"], revive)
            connection.execute(people.insert(), values)
            self._announce(connection, person_id, by, "person.enrolled")
            return self.get(person_id)

    def update(
        self,
        person_id: str,
        *,
        by: str,
        name: str | None = None,
        revive: bool = False,
        **details: Unpack[Details],
    ) -> Person:
        """Changes what is given. If all of it is so already, nobody is told."""
        values = _cleaned(name, details)
        with self._database.writing() as connection:
            person = self.get(person_id)
            changed = [field for field, value in values.items() if getattr(person, field, value) != value]
            if not changed:
                return person
            if "external_id" in changed:
                self._claim(connection, values["external_id"], revive)
            connection.execute(people.update().where(people.c.id == person_id), values)
            self._announce(connection, person_id, by, "person.changed", ", ".join(changed))
            return self.get(person_id)

    def get(self, person_id: str) -> Person:
        if not (found := self._where(people.c.id == person_id)):
            raise NotFoundError(f"no person has the id {person_id!r}")
        return found[0]

    def by_external_id(self, external_id: str) -> Person | None:
        return next(iter(self._where(people.c.external_id == normalised(external_id))), None)

    def named(self, name: str) -> list[Person]:
        return self._where(_has_name(name))

    def find(self, who: str) -> Person:
        """The one person whose id, external id or name this is."""
        found = self._where(or_(people.c.id == who, people.c.external_id == normalised(who), _has_name(who)))
        if not found:
            raise NotFoundError(f"nobody enrolled has the id, external id or name {who!r}")
        if len(found) > 1:
            matches = "; ".join(f"{p.id} ({p.name}, external id {p.external_id or 'none'})" for p in found)
            raise ConflictError(f"{who!r} could be {len(found)} people, so give one of their ids: {matches}")
        return found[0]

    def was_erased(self, external_id: str) -> bool:
        with self._database.reading() as connection:
            return tombstones.exists(connection, tombstones.of_external_id(external_id))

    def refuse_if_erased(self, external_id: str) -> None:
        if self.was_erased(external_id):
            raise ErasedError(f"the person with the external id {external_id!r} was erased")

    def names(self, person_ids: Collection[str]) -> dict[str, str]:
        return {person.id: person.name for person in self._where(people.c.id.in_(person_ids))}

    def count(self) -> int:
        with self._database.reading() as connection:
            return connection.scalar(select(func.count()).select_from(people)) or 0

    def page(self, *, search: str = "", cursor: str | None = None, limit: int = PAGE) -> Page[Person]:
        """By name. `search` is a part of a name in any case, or a whole external id."""
        query = _PEOPLE
        if search := normalised(search):
            in_name = people.c.folded_name.contains(search.casefold(), autoescape=True)
            query = query.where(in_name | (people.c.external_id == search))
        key = [people.c.folded_name, people.c.id]
        with self._database.reading() as connection:
            return read_page(connection, query, _person, key=key, cursor=cursor, limit=limit, rising=True)

    def _where(self, condition: ColumnElement[bool]) -> list[Person]:
        with self._database.reading() as connection:
            return [_person(row) for row in connection.execute(_PEOPLE.where(condition))]

    def _claim(self, connection: Connection, external_id: str | None, revive: bool) -> None:
        if external_id is None:
            return
        if holder := self.by_external_id(external_id):
            raise ConflictError(f"the external id {external_id!r} belongs to person {holder.id}")
        if revive:
            tombstones.remove(connection, tombstones.of_external_id(external_id))
        self.refuse_if_erased(external_id)

    def _announce(
        self, connection: Connection, person_id: str, by: str, action: str, detail: str = ""
    ) -> None:
        mark_changed(connection, person_id)
        emit_about_person(connection, "person.updated", person_id)
        self._audit.record(by, action, person_id, detail)


def _has_name(name: str) -> ColumnElement[bool]:
    name = normalised(name)
    return (people.c.folded_name == name.casefold()) & (people.c.name == name)  # the first has the index


def _person(row: Row[*tuple[Any, ...]]) -> Person:
    return Person(*(getattr(row, field) for field in Person.__match_args__))


def _cleaned(name: str | None, details: Details) -> dict[str, Any]:
    values: dict[str, Any] = dict(details)
    if name is not None:
        values |= {"name": (name := clean_name(name)), "folded_name": name.casefold()}
    if (external_id := details.get("external_id")) is not None:
        values["external_id"] = clean_name(external_id, "external id") if external_id.strip() else None
    if "consent" in details:
        values["consent"] = clean_note(details["consent"], "consent note")
    if not 0 <= (details.get("threshold") or 0) < math.inf:
        raise InputError("a threshold must be a finite number, and not negative")
    return values
