"""Hashes of erased people's external ids and photos, so that nobody enrols them again by accident."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection

from portico.errors import ConflictError
from portico.store.database import put
from portico.store.tables import erased
from portico.store.values import normalised


class ErasedError(ConflictError):
    """The external id or photo is an erased person's, who comes back only when somebody asks for that."""


def of_external_id(external_id: str) -> str:
    return hashlib.sha256(f"erased:{normalised(external_id)}".encode()).hexdigest()


def of_photo(digest: str) -> str:
    return hashlib.sha256(f"erased photo:{digest}".encode()).hexdigest()


def add(connection: Connection, tombstones: Iterable[str]) -> None:
    for tombstone in tombstones:
        put(connection, erased, digest=tombstone)


def exists(connection: Connection, tombstone: str) -> bool:
    return bool(connection.scalar(erased.select().where(erased.c.digest == tombstone)))


def remove(connection: Connection, tombstone: str) -> None:
    connection.execute(erased.delete().where(erased.c.digest == tombstone))
