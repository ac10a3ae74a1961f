"""Made-up people and passages, for tests that need records but no faces."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import select

from portico.store.history import StoredDecision
from portico.store.keys import picture_key
from portico.store.passages import NewPassage
from portico.store.photos import NewPhoto, Origin, digest_of
from portico.store.tables import photo_keys, readers
from portico.vision.face import LANDMARKS, Face
from portico.vision.naming.conditions import measure

MODEL = "test-model"
CONDITIONS = measure(
    Face(
        np.random.default_rng(0).integers(256, size=(112, 112), dtype=np.uint8),
        np.ones((112, 112), bool),
        1,
        35,
    )
).tobytes()
START = datetime(2027, 1, 2, 9, 0, 0, 800_000, UTC)


def new_photo(data=None, origin=None):
    data = data or secrets.token_bytes(6000)
    return NewPhoto(data, secrets.token_bytes(500), [1 + 2j] * 5, digest_of(data), CONDITIONS, origin)


def enrol(store, name, **details):
    person = store.people.create(name, by="test", **details)
    store.photos.add(person.id, new_photo(), by="test", templates={MODEL: secrets.token_bytes(64)})
    return store.people.get(person.id)


def add_face(store, passage):
    """Make a photo of the passage's person out of it."""
    photo = new_photo(origin=Origin(passage.id, passage.camera))
    return store.photos.add(passage.person_id, photo, by="test", templates={MODEL: secrets.token_bytes(64)})


def store_photo(store, person, aligned_jpeg, origin=None):
    """With none of enrolment's checks, as an earlier version may have."""
    photo = replace(new_photo(aligned_jpeg, origin), face_jpeg=aligned_jpeg, landmarks=LANDMARKS)
    return store.photos.add(person.id, photo, by="test", templates={})


def new_passage(person=None, at=START, reason="no_match", **fields):
    decision = StoredDecision(
        person and person.id, None if person else reason, 0.71, 0.5, 0.2, "neural", MODEL
    )
    passage = NewPassage(
        id=secrets.token_hex(8),
        camera="door",
        source="live",
        direction="in",
        started_at=at,
        ended_at=at + timedelta(seconds=2.1),
        face_width=80,
        decision=decision,
        candidates=[(person.id, 0.71)] if person else [],
        pictures=[secrets.token_bytes(300) for _ in range(2)],
    )
    return replace(passage, **fields)


def walk(store, person=None, **fields):
    """Store a passage of this person, or of a stranger, and give it as stored."""
    passage = new_passage(person, **fields)
    store.passages.record(passage)
    return store.history.get(passage.id)


def cursor_of(store, reader):
    """Where a receiver has got to, if it has started."""
    with store.database.reading() as connection:
        return connection.scalar(select(readers.c.seq).where(readers.c.name == reader))


def keys_of(store, photo_ids, passages):
    """Without these, no copy of those photos, their templates or those passages' pictures can be read."""
    with store.database.reading() as connection:
        of_photos = connection.scalars(
            select(photo_keys.c.secret).where(photo_keys.c.photo_id.in_(photo_ids))
        )
        keys = [*of_photos, *(picture_key(connection, passage.seq) for passage in passages)]
    assert [len(key) for key in keys] == [16] * (len(photo_ids) + len(passages))
    return keys


def found_in(folder, traces):
    """Those of these byte strings that any file under the folder holds."""
    content = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    return [trace for trace in traces if trace in content]


def database_folder(store, request):
    """Where the database's tables lie, with all that has been written to them."""
    if store.database.kind == "sqlite":
        return Path(store.database.name).parent
    with store.database.maintaining() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        oid = connection.exec_driver_sql("SELECT oid FROM pg_database WHERE datname = current_database()")
        return request.getfixturevalue("postgres").folder / f"data/base/{oid.scalar()}"
