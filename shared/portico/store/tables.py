"""The tables. A change here needs a migration: see docs/storage.md.

A name is stored in `people` alone and joined on reading, so that erasure has one place to look for it.
Photos, what derives from them, and pictures are encrypted: see keys.py.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


class Time(TypeDecorator[datetime]):
    """Milliseconds since the epoch: small in an index, and free of either database's time zones."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: object) -> int | None:
        return None if value is None else (value - EPOCH) // MILLISECOND

    def process_result_value(self, value: int | None, dialect: object) -> datetime | None:
        return None if value is None else EPOCH + value * MILLISECOND


Number = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER makes a key SQLite's own row number
Json = JSON(none_as_null=True)


def _required(name: str, kind: Any, *, index: bool = False, unique: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, index=index, unique=unique)


def _part_of(owner: str) -> ForeignKey:
    return ForeignKey(owner, ondelete="CASCADE")


metadata = MetaData()

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    _required("value", BigInteger),
)

people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    Column("external_id", Text, unique=True),
    _required("name", Text),
    _required("folded_name", Text),  # to sort and search without case, which SQLite does only for ASCII
    _required("consent", Text),
    _required("active", Boolean),
    Column("active_until", Time),
    Column("threshold", Double),
    _required("created_at", Time),
    Index("people_by_name", "folded_name", "id"),
)

erased = Table(
    "erased",
    metadata,
    Column("digest", Text, primary_key=True),  # of an erased person's external id, or of a photo of theirs
)

ledger = Table(
    "ledger",
    metadata,
    Column("action", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    _required("at", Time),  # while an erasure is under way, of its latest step
    _required("tombstones", Json),
)

photos = Table(
    "photos",
    metadata,
    Column("id", Text, primary_key=True),
    _required("person_id", _part_of("people.id"), index=True),
    _required("digest", Text, index=True),
    _required("landmarks", Json),
    _required("created_at", Time),
    _required("face_jpeg", LargeBinary),
    _required("data", LargeBinary),  # last, so that SQLite reads the other columns without paging through it
)

photo_keys = Table(
    "photo_keys",
    metadata,
    Column("photo_id", _part_of("photos.id"), primary_key=True),
    _required("secret", LargeBinary),
    sqlite_with_rowid=False,
)

removed_photos = Table(
    "removed_photos",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("person_id", _part_of("people.id"), primary_key=True, index=True),
)

origins = Table(  # of the photos that are a passage's face
    "origins",
    metadata,
    Column("photo_id", _part_of("photos.id"), primary_key=True),
    Column("passage_id", Text, index=True),  # the photo outlives it; both are null where nobody noted them
    Column("camera", Text),
)

conditions = Table(
    "conditions",
    metadata,
    Column("photo_id", _part_of("photos.id"), primary_key=True),
    _required("data", LargeBinary),
)

templates = Table(
    "templates",
    metadata,
    Column("photo_id", _part_of("photos.id"), primary_key=True),
    Column("model_hash", Text, primary_key=True),
    _required("person_id", _part_of("people.id"), index=True),
    _required("data", LargeBinary),
)

calibrations = Table(
    "calibrations",
    metadata,
    Column("model_hash", Text, primary_key=True),
    _required("data", LargeBinary),
)

baselines = Table(
    "baselines",
    metadata,
    Column("model_hash", Text, primary_key=True),
    Column("camera", Text, primary_key=True),
    Column("recording", Text, primary_key=True),  # empty for the live camera
    Column("person_id", _part_of("people.id"), primary_key=True, index=True),
    _required("updated_at", Time, index=True),
    *(
        _required(name, Double)
        for name in ("count", "light", "light_squared", "residual", "residual_by_light")
    ),
)

gallery_changes = Table(
    "gallery_changes",
    metadata,
    Column("person_id", Text, primary_key=True),  # outlives the person, so that workers learn to drop them
    _required("revision", BigInteger, index=True),
)

passages = Table(
    "passages",
    metadata,
    Column("seq", Number, primary_key=True, autoincrement=False),  # that of its `passage` event
    _required("id", Text, unique=True),
    _required("camera", Text),
    _required("source", Text),
    _required("direction", Text),
    _required("started_at", Time),
    _required("ended_at", Time),
    _required("stored_at", Time, index=True),
    _required("face_width", Double),
    Column("person_id", _part_of("people.id")),
    _required("outcome", Text),  # "named", or the reason why not
    Column("corrected_at", Time),
    _required("held", Boolean),
    # The first decision, which a correction leaves alone.
    Column("decided_person_id", ForeignKey("people.id", ondelete="SET NULL"), index=True),
    Column("decided_reason", Text),
    Column("score", Double),
    Column("threshold", Double),
    Column("margin", Double),
    _required("engine", Text),
    _required("model_hash", Text),
    _required("version", Text),
    # One for each mix of filters, so that a page is read off an index whatever is common or rare.
    Index("passages_by_time", "started_at", "seq"),
    Index("passages_by_person", "person_id", "started_at", "seq"),
    Index("passages_by_hold", "held", "started_at", "seq"),
    Index("passages_by_camera", "camera", "started_at", "seq"),
    Index("passages_by_outcome", "outcome", "started_at", "seq"),
    Index("passages_by_camera_person", "camera", "person_id", "started_at", "seq"),
    Index("passages_by_camera_outcome", "camera", "outcome", "started_at", "seq"),
)

holds = Table(  # apart from the passages, since a note may name somebody and so has to be scrubbed
    "holds",
    metadata,
    Column("passage_seq", _part_of("passages.seq"), primary_key=True),
    _required("note", Text),
)

candidates = Table(
    "candidates",
    metadata,
    Column("passage_seq", _part_of("passages.seq"), primary_key=True),
    Column("person_id", _part_of("people.id"), primary_key=True, index=True),
    _required("score", Double),
)

pictures = Table(
    "pictures",
    metadata,
    Column("passage_seq", _part_of("passages.seq"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("named", Boolean),
    _required("stored_at", Time),
    _required("jpeg", LargeBinary),
    Index("pictures_by_age", "named", "stored_at"),
)

picture_keys = Table(
    "picture_keys",
    metadata,
    Column("block", Number, primary_key=True, autoincrement=False),
    _required("slots", LargeBinary),
)

events = Table(
    "events",
    metadata,
    Column("seq", Number, primary_key=True, autoincrement=False),
    _required("type", Text),
    _required("subject", Text, index=True),  # a passage's id or a person's
    Column("person_id", Text, index=True),
    Column("previous_person_id", ForeignKey("people.id", ondelete="SET NULL"), index=True),
    _required("stored_at", Time, index=True),
    Column("fields", Json),  # null once erased: the row stays, so that a replay cannot send it again
)

readers = Table(
    "readers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("seq", BigInteger),
    Column("holder", Text),
    Column("held_until", Time),
)

cameras = Table(
    "cameras",
    metadata,
    Column("name", Text, primary_key=True),
    Column("state", Text),
    Column("seen_at", Time),
    Column("reason", Text),
    Column("zone", Json),
)

outages = Table(
    "outages",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("started_at", Time, primary_key=True, index=True),
    Column("ended_at", Time),
    _required("reason", Text),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    _required("digest", Text, unique=True),
    _required("kind", Text),
    Column("parent_id", Text),
    _required("holder", Text),
    _required("scopes", Json),
    _required("created_at", Time),
    Column("expires_at", Time),
    Column("revoked_at", Time),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Number, primary_key=True, autoincrement=False),
    _required("at", Time, index=True),
    _required("actor", Text),
    _required("action", Text),
    _required("subject", Text, index=True),
    _required("detail", Text),
)
