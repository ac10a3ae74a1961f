"""Paging by key: any page costs as little as the first, and new rows shift nothing."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, Select, literal, tuple_

from portico.errors import InputError, LimitError
from portico.store.tables import Time

T = TypeVar("T")
PAGE = 100
MAX_PAGE = 1000


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None  # the cursor of the following page, if there is one


def every(page_at: Callable[[str | None], Page[T]]) -> Iterator[T]:
    page = page_at(None)
    yield from page.items
    while page.next:
        page = page_at(page.next)
        yield from page.items


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    build: Callable[[Row[*tuple[Any, ...]]], T],
    *,
    key: Sequence[ColumnElement[Any]],
    cursor: str | None,
    limit: int,
    rising: bool = False,
) -> Page[T]:
    """`key` is unique, and is among the columns that `query` selects."""
    if not 1 <= limit <= MAX_PAGE:
        raise LimitError(f"a page holds 1 to {MAX_PAGE} rows")
    if cursor:
        last = tuple_(*map(literal, _decode(cursor, key), (column.type for column in key)))
        query = query.where(tuple_(*key) > last if rising else tuple_(*key) < last)
    query = query.order_by(*(column if rising else column.desc() for column in key))
    rows = connection.execute(query.limit(limit + 1)).all()
    following = _encode([rows[limit - 1]._mapping[column] for column in key]) if rows[limit:] else None
    return Page([build(row) for row in rows[:limit]], following)


def _encode(values: list[object]) -> str:
    return base64.urlsafe_b64encode(msgspec.msgpack.encode(values)).decode()


def _decode(cursor: str, key: Sequence[ColumnElement[Any]]) -> list[object]:
    kinds = [datetime if isinstance(column.type, Time) else column.type.python_type for column in key]
    try:
        values = msgspec.msgpack.decode(base64.urlsafe_b64decode(cursor))
        if [type(value) for value in values] == kinds:
            return list(values)
    except (ValueError, TypeError, msgspec.DecodeError):
        pass
    raise InputError("the cursor is not one that this list gave out")
