"""Where each photo came from, the conditions in which it was taken, and each camera's baselines."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, LargeBinary, Text, column, select, table

revision = "0002"
down_revision = "0001"

# A passage's face was stored already aligned, with exactly these landmarks. No photo has them.
ALIGNED = [[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]]
SUMS = ("count", "light", "light_squared", "residual", "residual_by_light")


def key(name: str, owner: str | None = None, **options: Any) -> Column[Any]:
    part_of = [ForeignKey(owner, ondelete="CASCADE")] if owner else []
    return Column(name, Text, *part_of, primary_key=True, **options)


def upgrade() -> None:
    op.create_table("conditions", key("photo_id", "photos.id"), Column("data", LargeBinary, nullable=False))
    origins = op.create_table(
        "origins",
        key("photo_id", "photos.id"),
        Column("passage_id", Text, index=True),
        Column("camera", Text),
    )
    photos = op.get_bind().execute(select(table("photos", column("id"), column("landmarks", JSON))))
    op.bulk_insert(origins, [{"photo_id": photo.id} for photo in photos.all() if photo.landmarks == ALIGNED])
    op.create_table(
        "baselines",
        key("model_hash"),
        key("camera"),
        key("recording"),
        key("person_id", "people.id", index=True),
        Column("updated_at", BigInteger, nullable=False, index=True),
        *(Column(name, Double, nullable=False) for name in SUMS),
    )
