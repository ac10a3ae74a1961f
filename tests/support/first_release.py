"""A database as version 0.1.0 wrote it, with schema 0001 and a value in every column of every table."""

from sqlalchemy import MetaData, func, select

from portico import samples
from portico.enrolment.portrait import as_jpeg, main_face, make_portrait
from portico.packing import pack
from portico.store import schema
from portico.store.engines import new_engine
from portico.store.keys import decrypt, picture_key
from portico.store.photos import digest_of
from portico.vision.face import LANDMARKS, cut_face
from portico.vision.parts import PARTS

AT = 1_798_880_400_800  # milliseconds; too many for 32 bits
SECRETS = {"valid": "portico_valid", "revoked": "portico_revoked", "session": "portico_session"}
MODEL = "cffad27853e4ae3f6207f5c1d0a4393d9a3005fca823f9cfe5e3d6eb4dfe6152"  # as it hashed SFace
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
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")  # as each of its erasures did
    database.dispose()
    return written


def rows(connection):
    """By table. A row leaves out the columns that are SQL's NULL, which JSON's null is not."""
    found = {}
    for table in _tables(connection):
        query = select(*table.c, *(one.is_(None) for one in table.c))
        found[table.name] = [
            {name: row[at] for at, name in enumerate(table.c.keys()) if not row[len(table.c) + at]}
            for row in connection.execute(query.order_by(*table.primary_key))
        ]
    return found


def as_released(connection):
    """The rows of a current database, with faces decrypted and holds' notes back in their passages."""
    found = rows(connection)
    photo_keys = {row["photo_id"]: row["secret"] for row in found["photo_keys"]}
    for row in found["photos"]:
        row |= {name: decrypt(photo_keys[row["id"]], row[name]) for name in ("data", "face_jpeg")}
    for row in found["templates"]:
        row["data"] = decrypt(photo_keys[row["photo_id"]], row["data"])
    for row in found["pictures"]:
        row["jpeg"] = decrypt(picture_key(connection, row["passage_seq"]), row["jpeg"])
    for hold in found["holds"]:
        next(row for row in found["passages"] if row["seq"] == hold["passage_seq"])["hold"] = hold["note"]
    return found


def empty_columns(url):
    database = new_engine(url)
    with database.connect() as connection:
        columns = [column for table in _tables(connection) for column in table.c]
        empty = [str(column) for column in columns if not connection.scalar(select(func.count(column)))]
    database.dispose()
    return empty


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
        template = {"photo_id": photo_id, "person_id": "ada", "model_hash": MODEL}
        yield photo, template | {"data": pack(engine.describer.template(face))}


def _token(name, **fields):
    token = {"id": name, "digest": digest_of(SECRETS[name].encode()), "kind": "token", "holder": "Sign"}
    return token | {"scopes": ["events"], "created_at": AT} | fields


def _site(engine):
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
    passage |= {"decided_person_id": "left"}
    passage |= {
        "score": 3.1,
        "threshold": 4.2,
        "margin": 0.7,
        "engine": engine.name,
        "model_hash": MODEL,
        "version": "0.1.0",
    }
    return {
        "counters": [
            {"name": "gallery", "value": 2},
            {"name": "events", "value": 3},
            {"name": "audit", "value": 1},
        ],
        "people": [ada | {"active": True, "threshold": 60.25, "created_at": AT}, left | {"created_at": AT}],
        "erased": [{"digest": "0" * 64}],
        "photos": photos,
        "templates": templates,
        "calibrations": [{"model_hash": MODEL, "data": pack({"scales": dict.fromkeys(PARTS, SCALE)})}],
        "gallery_changes": [{"person_id": "gone", "revision": 1}, {"person_id": "ada", "revision": 2}],
        "passages": [passage],
        "candidates": [{"passage_seq": 1, "person_id": "ada", "score": 3.1}],
        "pictures": [
            {"passage_seq": 1, "position": 0, "named": True, "stored_at": AT, "jpeg": photos[0]["data"]}
        ],
        "events": [
            {"seq": 1, "type": "passage", "subject": "walk", "stored_at": AT, "fields": {"camera": "door"}},
            {"seq": 2, "type": "passage", "subject": "erased", "stored_at": AT},
            {
                "seq": 3,
                "type": "passage.updated",
                "subject": "walk",
                "stored_at": AT,
                "fields": {"camera": "door"},
            }
            | {"person_id": "ada", "previous_person_id": "left"},
        ],
        "readers": [{"name": "mqtt", "seq": 1, "holder": "gateway", "held_until": AT}],
        "cameras": [
            {"name": "door", "state": "up", "seen_at": AT, "reason": ""},
            {"name": "hall", "zone": [[0, 0], [1, 0], [0, 1]]},
        ],
        "outages": [{"camera": "door", "started_at": AT, "ended_at": AT + 9000, "reason": "timed out"}],
        "tokens": [
            _token("valid"),
            _token("revoked", revoked_at=AT),
            _token("session", kind="session", parent_id="valid", expires_at=2 * AT),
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
