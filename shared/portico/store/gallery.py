"""What recognition loads: templates and calibration by model, and a feed of who has changed."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, exists, null, or_, select, true

from portico.store.database import Database, advance, counter, put
from portico.store.keys import decrypt, encrypt
from portico.store.tables import (
    baselines,
    calibrations,
    conditions,
    gallery_changes,
    origins,
    people,
    photo_keys,
    photos,
    templates,
)
from portico.store.values import now

REVISION = "gallery"
BATCH = 2000  # rows fetched, or ids asked for, at a time; both databases take 32,000 parameters


@dataclass(frozen=True, slots=True)
class Changes:
    revision: int
    person_ids: list[str]  # enrolled, changed or erased: drop them, then load whoever is still there


class Member(NamedTuple):
    person_id: str
    threshold: float | None
    active_until: datetime | None  # its passing is no change, so a worker has to watch the clock


class StoredTemplate(NamedTuple):
    person_id: str
    photo_id: str
    data: bytes
    conditions: bytes
    from_passage: bool


class StoredGallery:
    """Its members are the people who may be recognised now, or else `everybody`."""

    def __init__(self, database: Database, *, everybody: bool = False) -> None:
        self._database = database
        self._everybody = everybody

    def revision(self) -> int:
        """Read it before loading everybody, so that `changes` misses nothing."""
        with self._database.reading() as connection:
            return counter(connection, REVISION)

    def changes(self, since: int) -> Changes:
        """A new calibration raises the revision too."""
        changed = select(gallery_changes.c.person_id).where(gallery_changes.c.revision > since)
        with self._database.reading() as connection:
            return Changes(counter(connection, REVISION), list(connection.scalars(changed)))

    def members(self, person_ids: Collection[str] | None = None) -> list[Member]:
        query = select(people.c.id, people.c.threshold, null() if self._everybody else people.c.active_until)
        return [Member(*row) for row in self._stream(query, person_ids)]

    def templates(
        self, model_hash: str, person_ids: Collection[str] | None = None
    ) -> Iterator[StoredTemplate]:
        """Those of `members`, streamed in any order."""
        photo_id, from_passage = templates.c.photo_id, origins.c.photo_id.is_not(None)
        query = (
            select(templates.c.person_id, photo_id, templates.c.data, conditions.c.data, from_passage)
            .add_columns(photo_keys.c.secret)
            .join_from(templates, people)
            .join(conditions, conditions.c.photo_id == photo_id)
            .join(photo_keys, photo_keys.c.photo_id == photo_id)
            .outerjoin(origins, origins.c.photo_id == photo_id)
        )
        rows = self._stream(query.where(templates.c.model_hash == model_hash), person_ids)
        return (
            StoredTemplate(person, photo, decrypt(key, data), decrypt(key, measured), is_face)
            for person, photo, data, measured, is_face, key in rows
        )

    def undescribed(self, model_hash: str, person_ids: Collection[str] | None = None) -> list[str]:
        """The ids of the members' photos that have no template under this model."""
        described = (templates.c.photo_id == photos.c.id) & (templates.c.model_hash == model_hash)
        return self._photos_without(described, person_ids)

    def unmeasured(self, person_ids: Collection[str] | None = None) -> list[str]:
        """The ids of the members' photos whose conditions are not stored."""
        return self._photos_without(conditions.c.photo_id == photos.c.id, person_ids)

    def put_templates(self, model_hash: str, by_photo_id: Mapping[str, bytes]) -> None:
        with self._database.writing() as connection:
            for photo_id, person_id, data in _changing(connection, by_photo_id):
                put(
                    connection,
                    templates,
                    photo_id=photo_id,
                    model_hash=model_hash,
                    person_id=person_id,
                    data=data,
                )

    def put_conditions(self, by_photo_id: Mapping[str, bytes]) -> None:
        with self._database.writing() as connection:
            for photo_id, _, data in _changing(connection, by_photo_id):
                put(connection, conditions, photo_id=photo_id, data=data)

    def calibration(self, model_hash: str) -> bytes | None:
        query = select(calibrations.c.data).where(calibrations.c.model_hash == model_hash)
        with self._database.reading() as connection:
            data: bytes | None = connection.scalar(query)
            return data

    def put_calibration(self, model_hash: str, data: bytes) -> None:
        with self._database.writing() as connection:
            put(connection, calibrations, model_hash=model_hash, data=data)
            connection.execute(
                baselines.delete().where(baselines.c.model_hash == model_hash)
            )  # on the old scale
            advance(connection, REVISION)

    def _photos_without(self, row: ColumnElement[bool], person_ids: Collection[str] | None) -> list[str]:
        query = select(photos.c.id).join(people).where(~exists().where(row))
        return [found.id for found in self._stream(query, person_ids)]

    def _stream(self, query: Select[*tuple[Any, ...]], person_ids: Collection[str] | None) -> Iterator[Any]:
        queries, wanted = [query], true() if self._everybody else is_member()
        if person_ids is not None:
            ids = list(person_ids)
            queries = [query.where(people.c.id.in_(ids[at : at + BATCH])) for at in range(0, len(ids), BATCH)]
        with self._database.reading() as connection:
            for part in queries:
                with connection.execute(part.where(wanted).execution_options(yield_per=BATCH)) as rows:
                    for batch in rows.partitions():
                        yield from batch


def _changing(connection: Connection, by_photo_id: Mapping[str, bytes]) -> Iterator[tuple[str, str, bytes]]:
    """Each photo, its owner, who is marked as changed, and its data encrypted. Removed ones are skipped."""
    owner_and_key = select(photos.c.person_id, photo_keys.c.secret).join_from(photos, photo_keys)
    for photo_id, data in by_photo_id.items():
        if row := connection.execute(owner_and_key.where(photos.c.id == photo_id)).first():
            mark_changed(connection, row.person_id)
            yield photo_id, row.person_id, encrypt(row.secret, data)


def is_member() -> ColumnElement[bool]:
    return people.c.active & or_(people.c.active_until.is_(None), people.c.active_until > now())


def mark_changed(connection: Connection, person_id: str) -> None:
    put(connection, gallery_changes, person_id=person_id, revision=advance(connection, REVISION))
