"""Enrolment photos. Templates derive from them, so a change of model enrols nobody twice."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Row, Select, select

from portico.errors import NotFoundError
from portico.store import tables, tombstones
from portico.store.audit import Audit
from portico.store.database import Database, put
from portico.store.gallery import mark_changed
from portico.store.keys import decrypt, encrypt, new_key
from portico.store.people import People
from portico.store.tables import baselines, conditions, origins, photo_keys, photos, removed_photos
from portico.store.values import new_id, now


@dataclass(frozen=True, slots=True)
class Origin:
    """The passage whose face a photo is. Neither field is known for a face that version 0.1.0 enrolled."""

    passage_id: str | None
    camera: str | None


@dataclass(frozen=True, slots=True)
class NewPhoto:
    data: bytes  # a JPEG
    face_jpeg: bytes  # the aligned face, for display
    landmarks: Iterable[complex]  # where the face lies in `data`
    digest: str  # of the file that was given, from which `data` is cut
    conditions: bytes
    origin: Origin | None = None


@dataclass(frozen=True, slots=True)
class Photo:
    id: str
    person_id: str
    digest: str
    landmarks: tuple[complex, ...]
    created_at: datetime
    origin: Origin | None


@dataclass(frozen=True, slots=True)
class Provenance:
    """What is known of a file, by its hash."""

    owners: list[str]  # the ids of those who have it as a photo
    former_owners: list[str]  # and of those from whom it was removed
    erased: bool  # it was the photo of somebody who was erased, and is nobody's now


_PHOTOS = select(*(photos.c[field] for field in Photo.__match_args__[:-1]), origins).outerjoin(origins)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Photos:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, person_id: str, photo: NewPhoto, *, by: str, templates: Mapping[str, bytes]
    ) -> Photo | None:
        """`templates` is by model hash. Gives None, and adds nothing, if the person has this photo."""
        added = Photo(new_id(), person_id, photo.digest, tuple(photo.landmarks), now(), photo.origin)
        landmarks = [(float(point.real), float(point.imag)) for point in added.landmarks]
        key = new_key()
        row = {**asdict(added), "landmarks": landmarks}
        row |= {"face_jpeg": encrypt(key, photo.face_jpeg), "data": encrypt(key, photo.data)}
        origin = row.pop("origin")
        with self._database.writing() as connection:
            People(self._database).get(person_id)
            if person_id in self.owners(added.digest):
                return None
            connection.execute(photos.insert(), row)
            connection.execute(photo_keys.insert(), {"photo_id": added.id, "secret": key})
            connection.execute(
                conditions.insert(), {"photo_id": added.id, "data": encrypt(key, photo.conditions)}
            )
            connection.execute(
                removed_photos.delete().where(
                    removed_photos.c.digest == added.digest, removed_photos.c.person_id == person_id
                )
            )
            tombstones.remove(connection, tombstones.of_photo(added.digest))
            if origin:
                connection.execute(origins.insert(), {"photo_id": added.id, **origin})
            add_template = tables.templates.insert().values(photo_id=added.id, person_id=person_id)
            for model_hash, data in templates.items():
                connection.execute(add_template, {"model_hash": model_hash, "data": encrypt(key, data)})
            _template_changed(connection, person_id)
            Audit(self._database).record(by, "photo.added", person_id, added.id)
        return added

    def remove(self, photo_id: str, *, by: str) -> None:
        with self._database.writing() as connection:
            person_id = (photo := self.get(photo_id)).person_id
            put(connection, removed_photos, digest=photo.digest, person_id=person_id)
            connection.execute(photos.delete().where(photos.c.id == photo_id))
            _template_changed(connection, person_id)
            Audit(self._database).record(by, "photo.removed", person_id, photo_id)

    def from_passage(self, passage_id: str) -> list[Photo]:
        with self._database.reading() as connection:
            rows = connection.execute(_PHOTOS.where(origins.c.passage_id == passage_id))
            return [_photo(row) for row in rows]

    def owners(self, digest: str) -> list[str]:
        """The ids of the people who were enrolled from this very file."""
        with self._database.reading() as connection:
            return list(connection.scalars(_owners(digest)))

    def provenance(self, digest: str) -> Provenance:
        former = select(removed_photos.c.person_id).where(removed_photos.c.digest == digest)
        with self._database.reading() as connection:
            owners = list(connection.scalars(_owners(digest)))
            erased = not owners and tombstones.exists(connection, tombstones.of_photo(digest))
            return Provenance(owners, list(connection.scalars(former)), erased)

    def of(self, person_id: str) -> list[Photo]:
        query = _PHOTOS.where(photos.c.person_id == person_id).order_by(photos.c.created_at)
        with self._database.reading() as connection:
            return [_photo(row) for row in connection.execute(query)]

    def get(self, photo_id: str) -> Photo:
        return _photo(self._row(_PHOTOS, photo_id))

    def data(self, photo_id: str) -> bytes:
        return self._jpeg(photos.c.data, photo_id)

    def face_jpeg(self, photo_id: str) -> bytes:
        return self._jpeg(photos.c.face_jpeg, photo_id)

    def _jpeg(self, column: Column[bytes], photo_id: str) -> bytes:
        return decrypt(
            *self._row(select(photo_keys.c.secret, column).join_from(photos, photo_keys), photo_id)
        )

    def _row(self, query: Select[*tuple[Any, ...]], photo_id: str) -> Row[*tuple[Any, ...]]:
        with self._database.reading() as connection:
            if row := connection.execute(query.where(photos.c.id == photo_id)).first():
                return row
        raise NotFoundError(f"no photo has the id {photo_id!r}")


def _owners(digest: str) -> Select[str]:
    return select(photos.c.person_id).where(photos.c.digest == digest)


def _template_changed(connection: Connection, person_id: str) -> None:
    """What the cameras learned was of the old one."""
    mark_changed(connection, person_id)
    connection.execute(baselines.delete().where(baselines.c.person_id == person_id))


def _photo(row: Row[*tuple[Any, ...]]) -> Photo:
    landmarks = tuple(complex(x, y) for x, y in row.landmarks)
    origin = Origin(row.passage_id, row.camera) if row.photo_id else None
    return Photo(row.id, row.person_id, row.digest, landmarks, row.created_at, origin)
