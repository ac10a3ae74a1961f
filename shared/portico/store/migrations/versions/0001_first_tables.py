"""The first tables."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

Number = BigInteger().with_variant(Integer, "sqlite")


def key(name: str, *kind: Any, **options: Any) -> Column[Any]:
    return Column(name, *kind, primary_key=True, autoincrement=False, **options)


def required(name: str, *kind: Any, **options: Any) -> Column[Any]:
    return Column(name, *kind, nullable=False, **options)


def part_of(owner: str) -> ForeignKey:
    return ForeignKey(owner, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table("counters", key("name", Text), required("value", BigInteger))
    op.create_table(
        "people",
        key("id", Text),
        Column("external_id", Text, unique=True),
        required("name", Text),
        required("folded_name", Text),
        required("consent", Text),
        required("active", Boolean),
        Column("active_until", BigInteger),
        Column("threshold", Double),
        required("created_at", BigInteger),
    )
    op.create_index("people_by_name", "people", ["folded_name", "id"])
    op.create_table("erased", key("digest", Text))
    op.create_table(
        "photos",
        key("id", Text),
        required("person_id", Text, part_of("people.id"), index=True),
        required("digest", Text, index=True),
        required("landmarks", JSON),
        required("created_at", BigInteger),
        required("face_jpeg", LargeBinary),
        required("data", LargeBinary),
    )
    op.create_table(
        "templates",
        key("photo_id", Text, part_of("photos.id")),
        key("model_hash", Text),
        required("person_id", Text, part_of("people.id"), index=True),
        required("data", LargeBinary),
    )
    op.create_table("calibrations", key("model_hash", Text), required("data", LargeBinary))
    op.create_table("gallery_changes", key("person_id", Text), required("revision", BigInteger, index=True))
    op.create_table(
        "passages",
        key("seq", Number),
        required("id", Text, unique=True),
        required("camera", Text),
        required("source", Text),
        required("direction", Text),
        required("started_at", BigInteger),
        required("ended_at", BigInteger),
        required("stored_at", BigInteger, index=True),
        required("face_width", Double),
        Column("person_id", Text, part_of("people.id")),
        required("outcome", Text),
        Column("corrected_at", BigInteger),
        required("held", Boolean),
        Column("hold", Text),
        Column("decided_person_id", Text, ForeignKey("people.id", ondelete="SET NULL"), index=True),
        Column("decided_reason", Text),
        Column("score", Double),
        Column("threshold", Double),
        Column("margin", Double),
        required("engine", Text),
        required("model_hash", Text),
        required("version", Text),
    )
    op.create_index("passages_by_camera", "passages", ["camera", "started_at", "seq"])
    op.create_index("passages_by_camera_outcome", "passages", ["camera", "outcome", "started_at", "seq"])
    op.create_index("passages_by_camera_person", "passages", ["camera", "person_id", "started_at", "seq"])
    op.create_index("passages_by_hold", "passages", ["held", "started_at", "seq"])
    op.create_index("passages_by_outcome", "passages", ["outcome", "started_at", "seq"])
    op.create_index("passages_by_person", "passages", ["person_id", "started_at", "seq"])
    op.create_index("passages_by_time", "passages", ["started_at", "seq"])
    op.create_table(
        "candidates",
        key("passage_seq", Number, part_of("passages.seq")),
        key("person_id", Text, part_of("people.id"), index=True),
        required("score", Double),
    )
    op.create_table(
        "pictures",
        key("passage_seq", Number, part_of("passages.seq")),
        key("position", Integer),
        required("named", Boolean),
        required("stored_at", BigInteger),
        required("jpeg", LargeBinary),
    )
    op.create_index("pictures_by_age", "pictures", ["named", "stored_at"])
    op.create_table(
        "events",
        key("seq", Number),
        required("type", Text),
        required("subject", Text, index=True),
        Column("person_id", Text, index=True),
        Column("previous_person_id", Text, ForeignKey("people.id", ondelete="SET NULL"), index=True),
        required("stored_at", BigInteger, index=True),
        Column("fields", JSON),
    )
    op.create_table(
        "readers",
        key("name", Text),
        required("seq", BigInteger),
        Column("holder", Text),
        Column("held_until", BigInteger),
    )
    op.create_table(
        "cameras",
        key("name", Text),
        Column("state", Text),
        Column("seen_at", BigInteger),
        Column("reason", Text),
        Column("zone", JSON),
    )
    op.create_table(
        "outages",
        key("camera", Text),
        key("started_at", BigInteger, index=True),
        Column("ended_at", BigInteger),
        required("reason", Text),
    )
    op.create_table(
        "tokens",
        key("id", Text),
        required("digest", Text, unique=True),
        required("kind", Text),
        Column("parent_id", Text),
        required("holder", Text),
        required("scopes", JSON),
        required("created_at", BigInteger),
        Column("expires_at", BigInteger),
        Column("revoked_at", BigInteger),
    )
    op.create_table(
        "audit",
        key("id", Number),
        required("at", BigInteger, index=True),
        required("actor", Text),
        required("action", Text),
        required("subject", Text, index=True),
        required("detail", Text),
    )
