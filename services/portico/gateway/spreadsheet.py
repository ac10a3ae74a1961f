"""Passages as a CSV file that a spreadsheet opens as it is."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from portico.store.history import Passage

COLUMNS = (
    *("started_at_utc", "ended_at_utc", "camera", "direction", "person", "external_id", "reason", "score"),
    *("corrected", "held", "person_id", "id"),
)
_CHUNK = 100_000  # characters
# Where a formula could start: at the cell's start, or after a semicolon, at which some locales split cells.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-+=@－＋＝＠])')


def as_csv(passages: Iterable[Passage]) -> Iterator[str]:
    chunk = io.StringIO()
    chunk.write("\ufeff")  # without this mark Excel does not read UTF-8
    rows = csv.writer(chunk)
    rows.writerow(COLUMNS)
    for passage in passages:
        rows.writerow(_row(passage))
        if chunk.tell() > _CHUNK:
            yield chunk.getvalue()
            chunk.seek(0)
            chunk.truncate()
    yield chunk.getvalue()


def _row(passage: Passage) -> tuple[object, ...]:
    score = passage.decision.score
    return (
        *map(_time, (passage.started_at, passage.ended_at)),
        *map(_text, (passage.camera, passage.direction, passage.person, passage.external_id, passage.reason)),
        None if score is None else round(score, 3),
        passage.corrected_at is not None,
        passage.hold is not None,
        passage.person_id,
        passage.id,
    )


def _time(time: datetime) -> str:
    """With a T or a zone in it, Excel would keep it as text."""
    return f"{time:%Y-%m-%d %H:%M:%S}"


def _text(text: str | None) -> str:
    return _FORMULA.sub(r"\1'", text or "")
