"""A database as version 0.1.0 wrote it, with schema 0001 and a row in every table."""

from sqlalchemy import MetaData

from portico import samples
from portico.enrolment.portrait import as_jpeg, main_face, make_portrait
from portico.packing import pack
from portico.store import schema
from portico.store.engines import new_engine
from portico.store.photos import digest_of
from portico.vision.face import LANDMARKS, cut_face
from portico.vision.parts import PARTS

AT = 1_798_880_400_800  # milliseconds; too many for 32 bits
SCALE = {"mean": 0.02, "spread": 0.11, "skew": 0.2}


def write(url, engine):
    """Ada, who is sample person 0, has a portrait and a passage's face. Gives the rows, as `rows` does."""
    database = new_engine(url)
    with database.begin() as connection:
        schema.load_upgrade("0001")(connection)
        made = _site(engine)
        for table in _tables(connection):
            for row in made[table.name]:
                connection.execute(table.insert(), row)
        written = rows(connection)
    database.dispose()
    return written


def rows(connection):
    """By table. Each row ends with which of its columns are SQL's NULL, which JSON's null is not."""
    return {
        table.name: {
            repr(row)
            for row in connection.execute(table.select().add_columns(*(one.is_(None) for one in table.c)))
        }
        for table in _tables(connection)
    }


def _tables(connection):
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != schema.VERSION_TABLE]


def _photos(engine):
    first, second = samples.photos()[0, :2]
    aligned = cut_face(second, main_face(second, engine.finder))
    portrait = make_portrait(first, main_face(first, engine.finder))
    faces = [aligned, cut_face(first, main_face(first, engine.finder))]
    stored = {"from-door": (as_jpeg(aligned.image), LANDMARKS), "portrait": portrait}
    for order, ((photo_id, (data, landmarks)), face) in enumerate(zip(stored.items(), faces, strict=True)):
        photo = {
            "id": photo_id,
            "person_id": "ada",
            "digest": digest_of(data),
            "created_at": AT + order,
            "data": data,
        }
        photo |= {
            "landmarks": [[z.real, z.imag] for z in landmarks.tolist()],
            "face_jpeg": as_jpeg(face.image),
        }
        template = {"photo_id": photo_id, "person_id": "ada", "model_hash": engine.describer.model_hash}
        yield photo, template | {"data": pack(engine.describer.template(face))}


def _site(engine):
    model = engine.describer.model_hash
    photos, templates = zip(*_photos(engine), strict=True)
    ada = {
        "id": "ada",
        "external_id": "00417",
        "name": "Ada 김",
        "folded_name": "ada 김",
        "consent": "signed",
    }
    left = {
        "id": "left",
        "name": "Left",
        "folded_name": "left",
        "consent": "",
        "active": False,
        "active_until": AT,
    }
    passage = {
        "seq": 1,
        "id": "walk",
        "camera": "door",
        "source": "live",
        "direction": "in",
        "face_width": 80.5,
    }
    passage |= {"started_at": AT, "ended_at": AT + 2100, "stored_at": AT, "held": True, "hold": "case 7"}
    passage |= {"person_id": "ada", "outcome": "named", "corrected_at": AT, "decided_reason": "no_match"}
    passage |= {
        "score": 3.1,
        "threshold": 4.2,
        "margin": 0.7,
        "engine": engine.name,
        "model_hash": model,
        "version": "0.1.0",
    }
    return {
        "counters": [
            {"name": "gallery", "value": 2},
            {"name": "events", "value": 2},
            {"name": "audit", "value": 1},
        ],
        "people": [ada | {"active": True, "threshold": 60.25, "created_at": AT}, left | {"created_at": AT}],
        "erased": [{"digest": "0" * 64}],
        "photos": photos,
        "templates": templates,
        "calibrations": [{"model_hash": model, "data": pack({"scales": dict.fromkeys(PARTS, SCALE)})}],
        "gallery_changes": [{"person_id": "ada", "revision": 2}],
        "passages": [passage],
        "candidates": [{"passage_seq": 1, "person_id": "ada", "score": 3.1}],
        "pictures": [
            {"passage_seq": 1, "position": 0, "named": True, "stored_at": AT, "jpeg": photos[0]["data"]}
        ],
        "events": [
            {"seq": 1, "type": "passage", "subject": "walk", "stored_at": AT, "fields": {"camera": "door"}},
            {"seq": 2, "type": "passage", "subject": "erased", "stored_at": AT},
        ],
        "readers": [{"name": "mqtt", "seq": 1}],
        "cameras": [
            {"name": "door", "state": "up", "seen_at": AT},
            {"name": "hall", "zone": [[0, 0], [1, 0], [0, 1]]},
        ],
        "outages": [{"camera": "door", "started_at": AT, "reason": "timed out"}],
        "tokens": [
            {
                "id": "t",
                "digest": "1" * 64,
                "kind": "token",
                "holder": "Sign",
                "scopes": ["events"],
                "created_at": AT,
            }
        ],
        "audit": [
            {
                "id": 1,
                "at": AT,
                "actor": "uid:1000",
                "action": "person.created",
                "subject": "ada",
                "detail": "",
            }
        ],
    }
