"""The keys under which faces are stored: one for each photo, and one for each passage's pictures.

Either database leaves copies of a deleted row in its files until the row's whole table is rewritten.
Pictures are too large for that and their keys are not, and without its key a copy cannot be read.
The keys lie in the same database, so they are no protection against somebody who can open it.
"""

import secrets
from collections.abc import Iterable

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import msgpack
from sqlalchemy import Connection, select

from portico.errors import InputError
from portico.store.database import put
from portico.store.tables import picture_keys, pictures

BLOCK = 64  # values of `seq` to a row: at most 1.2 kB, and a million keys in few enough rows to copy at once
_NONCE = 12  # bytes, as GCM recommends


def new_key() -> bytes:
    return secrets.token_bytes(16)


def encrypt(key: bytes, data: bytes) -> bytes:
    nonce = secrets.token_bytes(_NONCE)
    return nonce + AESGCM(key).encrypt(nonce, data, None)


def decrypt(key: bytes, stored: bytes) -> bytes:
    try:
        return AESGCM(key).decrypt(stored[:_NONCE], stored[_NONCE:], None)
    except (InvalidTag, ValueError):
        raise InputError("a stored photo, template or picture is damaged; restore a backup") from None


def new_picture_key(connection: Connection, seq: int) -> bytes:
    block, slot = divmod(seq, BLOCK)
    _write(connection, block, _read(connection, block) | {slot: (key := new_key())})
    return key


def picture_key(connection: Connection, seq: int) -> bytes:
    block, slot = divmod(seq, BLOCK)
    return _read(connection, block).get(slot, b"")


def drop_picture_keys(connection: Connection, seqs: Iterable[int]) -> None:
    """Of those passages that have no picture left. Call it wherever pictures or passages are deleted."""
    for block in {seq // BLOCK for seq in seqs}:
        in_block = pictures.c.passage_seq.between(block * BLOCK, (block + 1) * BLOCK - 1)
        used = {seq % BLOCK for seq in connection.scalars(select(pictures.c.passage_seq).where(in_block))}
        _write(
            connection, block, {slot: key for slot, key in _read(connection, block).items() if slot in used}
        )


def _read(connection: Connection, block: int) -> dict[int, bytes]:
    packed = connection.scalar(select(picture_keys.c.slots).where(picture_keys.c.block == block))
    return msgpack.decode(packed, type=dict[int, bytes]) if packed else {}


def _write(connection: Connection, block: int, slots: dict[int, bytes]) -> None:
    if slots:
        put(connection, picture_keys, block=block, slots=msgpack.encode(slots))
    else:
        connection.execute(picture_keys.delete().where(picture_keys.c.block == block))
