"""Faces are stored under keys, holds' notes get a table, and erasures and revocations get a ledger."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from alembic import op
from msgspec import msgpack
from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    column,
    select,
    table,
    text,
)

from portico.store.keys import encrypt, new_key

revision = "0003"
down_revision = "0002"

Number = BigInteger().with_variant(Integer, "sqlite")
BLOCK = 64
BATCH = 200  # rows in memory at a time
# Parents first. Origins hold no face, but would be deleted with their photos.
ENCRYPTED = {
    "photos": ("face_jpeg", "data"),
    "origins": (),
    "conditions": ("data",),
    "templates": ("data",),
    "pictures": ("jpeg",),
}
UNSAMPLED = {
    "people": ("external_id", "name", "folded_name", "consent"),
    "holds": ("note",),
    "photo_keys": ("secret",),
    "picture_keys": ("slots",),
}


def key(name: str, kind: Any, owner: str | None = None) -> Column[Any]:
    part_of = [ForeignKey(owner, ondelete="CASCADE")] if owner else []
    return Column(name, kind, *part_of, primary_key=True, autoincrement=False)


def upgrade() -> None:
    encrypt_faces()
    op.create_table("holds", key("passage_seq", Number, "passages.seq"), Column("note", Text, nullable=False))
    op.execute("INSERT INTO holds SELECT seq, hold FROM passages WHERE hold IS NOT NULL")
    op.execute("UPDATE passages SET hold = NULL WHERE hold IS NOT NULL")
    op.drop_column("passages", "hold")
    op.create_table("removed_photos", key("digest", Text), key("person_id", Text, "people.id"))
    op.create_index("ix_removed_photos_person_id", "removed_photos", ["person_id"])
    start_ledger()
    start_counters()
    if op.get_bind().dialect.name == "postgresql":
        stop_sampling()


def encrypt_faces() -> None:
    """Each table is dropped and made again, since an update would leave readable copies in the files."""
    found = MetaData()
    found.reflect(op.get_bind(), only=list(ENCRYPTED))
    tables = [found.tables[name] for name in ENCRYPTED]
    for old in reversed(tables):
        op.execute(f"CREATE TABLE plain_{old.name} AS SELECT * FROM {old.name}")
        old.drop(op.get_bind())
    by_photo: dict[str, bytes] = defaultdict(new_key)
    by_passage: dict[int, bytes] = defaultdict(new_key)
    for new in tables:
        if new.name == "pictures":
            refill(new, lambda row: by_passage[row["passage_seq"]])
        else:
            refill(new, lambda row: by_photo[row["photo_id" if "photo_id" in row else "id"]])
    photo_keys = op.create_table(
        "photo_keys",
        key("photo_id", Text, "photos.id"),
        Column("secret", LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.bulk_insert(photo_keys, [{"photo_id": photo, "secret": secret} for photo, secret in by_photo.items()])
    blocks: dict[int, dict[int, bytes]] = defaultdict(dict)
    for seq, secret in by_passage.items():
        blocks[seq // BLOCK][seq % BLOCK] = secret
    picture_keys = op.create_table(
        "picture_keys", key("block", Number), Column("slots", LargeBinary, nullable=False)
    )
    op.bulk_insert(
        picture_keys, [{"block": at, "slots": msgpack.encode(slots)} for at, slots in blocks.items()]
    )


def refill(new: Table, key_of: Callable[[dict[str, Any]], bytes]) -> None:
    new.create(op.get_bind())
    for rows in plain_rows(new):
        for row in rows:
            row |= {name: encrypt(key_of(row), row[name]) for name in ENCRYPTED[new.name]}
        op.get_bind().execute(new.insert(), rows)
    op.drop_table(f"plain_{new.name}")


def plain_rows(like: Table) -> Iterator[list[dict[str, Any]]]:
    plain = table(f"plain_{like.name}", *(column(each.name, each.type) for each in like.columns))
    with op.get_bind().execute(select(plain).execution_options(yield_per=BATCH)) as rows:
        for batch in rows.partitions():
            yield [row._asdict() for row in batch]


def start_ledger() -> None:
    """With all that is known so far: a gallery change outlives its person."""
    op.create_table(
        "ledger",
        key("action", Text),
        key("subject", Text),
        Column("at", BigInteger, nullable=False),
        Column("tombstones", JSON, nullable=False),
    )
    op.execute(
        "INSERT INTO ledger SELECT 'person.erased', person_id, 0, '[]' FROM gallery_changes"
        " WHERE NOT EXISTS (SELECT 1 FROM people WHERE people.id = person_id)"
    )
    op.execute(
        "INSERT INTO ledger SELECT 'token.revoked', id, revoked_at, '[]' FROM tokens"
        " WHERE kind = 'token' AND revoked_at IS NOT NULL"
    )


def start_counters() -> None:
    """Older databases share one site id, since each has to get the same one as its backups."""
    times = ("SELECT max(at) FROM audit", "SELECT max(stored_at) FROM events")
    last_used = max(op.get_bind().scalar(text(query)) or 0 for query in times)
    is_new = not op.get_bind().scalar(text("SELECT count(*) FROM counters"))
    rows = [
        {"name": f"site {secrets.token_hex(8) if is_new else 0}", "value": 1},
        {"name": "clock believed", "value": last_used or round(time.time() * 1000)},
    ]
    op.bulk_insert(table("counters", column("name"), column("value", BigInteger)), rows)


def stop_sampling() -> None:
    """ANALYZE copies values to pg_statistic. Setting a column's type, even to the same one, drops those."""
    for name in UNSAMPLED["people"]:
        op.execute(f"ALTER TABLE people ALTER COLUMN {name} TYPE text")
    for owner, names in UNSAMPLED.items():
        for name in names:
            op.execute(f"ALTER TABLE {owner} ALTER COLUMN {name} SET STATISTICS 0")
