"""All that is held on one person, as a ZIP file."""

from collections.abc import Iterable
from typing import IO
from urllib.parse import quote
from zipfile import ZipFile

import msgspec
from sqlalchemy import select

from portico.store.audit import Audit
from portico.store.database import Database
from portico.store.events import read_events
from portico.store.history import FUSED, History, Search
from portico.store.keys import decrypt
from portico.store.paging import every
from portico.store.people import People
from portico.store.photos import Photos
from portico.store.tables import (
    audit,
    baselines,
    candidates,
    conditions,
    events,
    passages,
    photo_keys,
    photos,
    templates,
)

OF_OTHERS = ("candidates", "previous_person_id")  # the fields of an event that mention other people


def export(database: Database, person_id: str, file: IO[bytes], by: str) -> None:
    person = People(database).get(person_id)
    Audit(database).record(by, "person.exported", person_id)
    with ZipFile(file, "w") as archive:
        archive.writestr("person.json", msgspec.json.encode(person))
        _add_photos(archive, Photos(database), person_id)
        _add_passages(archive, History(database), person_id)
        _add_records(archive, database, person_id)


def _add_photos(archive: ZipFile, stored: Photos, person_id: str) -> None:
    records = []
    for photo in stored.of(person_id):
        archive.writestr(f"photos/{photo.id}.jpg", stored.data(photo.id))
        archive.writestr(f"photos/{photo.id}-face.jpg", stored.face_jpeg(photo.id))
        landmarks = [(point.real, point.imag) for point in photo.landmarks]
        records.append(
            {"id": photo.id, "created_at": photo.created_at, "landmarks": landmarks, "origin": photo.origin}
        )
    _add_lines(archive, "photos.jsonl", records)


def _add_passages(archive: ZipFile, history: History, person_id: str) -> None:
    theirs = list(every(lambda cursor: history.page(Search(person_id), cursor=cursor, oldest_first=True)))
    _add_lines(archive, "passages.jsonl", (passage.as_json() for passage in theirs))
    for passage in theirs:
        for position in [*range(passage.pictures), *[FUSED] * passage.fused]:
            name = f"passages/{quote(passage.id, safe='')}-{'fused' if position == FUSED else position}.jpg"
            archive.writestr(name, history.picture(passage.id, position))


def _add_records(archive: ZipFile, database: Database, person_id: str) -> None:
    mentions = select(passages.c.id, passages.c.camera, passages.c.started_at, candidates.c.score)
    mentions = mentions.join_from(candidates, passages).where(candidates.c.person_id == person_id)
    their_passages = select(passages.c.id).where(passages.c.person_id == person_id)
    entries = audit.select().where((audit.c.subject == person_id) | audit.c.subject.in_(their_passages))
    with database.reading() as connection:
        for name, query in (
            ("mentions.jsonl", mentions),
            ("audit.jsonl", entries.order_by(audit.c.id)),
            ("baselines.jsonl", baselines.select().where(baselines.c.person_id == person_id)),
        ):
            _add_lines(archive, name, (row._asdict() for row in connection.execute(query)))
        sent = read_events(connection, events.c.person_id == person_id)
        their_keys = select(photo_keys).join(photos).where(photos.c.person_id == person_id)
        keys = {row.photo_id: row.secret for row in connection.execute(their_keys)}
        for row in connection.execute(select(conditions).join(photos).where(photos.c.person_id == person_id)):
            archive.writestr(
                f"templates/{row.photo_id}-conditions.float16", decrypt(keys[row.photo_id], row.data)
            )
        described = connection.execute(templates.select().where(templates.c.person_id == person_id)).all()
    own_parts = ({key: event.data[key] for key in event.data if key not in OF_OTHERS} for event in sent)
    _add_lines(archive, "events.jsonl", own_parts)
    for row in described:
        name = f"templates/{row.photo_id}-{quote(row.model_hash, safe='')}.msgpack"
        archive.writestr(name, decrypt(keys[row.photo_id], row.data))


def _add_lines(archive: ZipFile, name: str, records: Iterable[object]) -> None:
    archive.writestr(name, msgspec.json.Encoder().encode_lines(records))
