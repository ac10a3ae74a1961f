"""Reading stored passages."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, and_, case, false, func, select, true

from portico.errors import NotFoundError
from portico.store.database import Database
from portico.store.keys import decrypt, picture_key
from portico.store.paging import PAGE, Page, read_page
from portico.store.tables import candidates, holds, passages, people, pictures
from portico.store.values import iso

Outcome = Literal["named", "unnamed", "corrected"]  # what can be searched for, beside a decision's reason
FUSED = -1  # the fused face's position among a passage's pictures
NAMED = "named"


@dataclass(frozen=True, slots=True)
class StoredDecision:
    person_id: str | None
    reason: str | None  # why nobody was named
    score: float | None  # the best candidate's
    threshold: float | None
    margin: float | None
    engine: str
    model_hash: str


@dataclass(frozen=True, slots=True)
class Passage:
    seq: int
    id: str
    camera: str
    source: str
    direction: str
    started_at: datetime
    ended_at: datetime
    face_width: float
    person: str | None  # this and the next three are as last corrected
    person_id: str | None
    external_id: str | None
    reason: str | None
    decision: StoredDecision  # as first made
    version: str  # of the Portico that made it
    corrected_at: datetime | None
    hold: str | None  # the hold's note, while it is on hold
    pictures: int  # how many single frames are still kept
    fused: bool  # a fused face is kept too

    def event_fields(self) -> dict[str, Any]:
        """What its events say, apart from who it was."""
        return {
            "camera": self.camera,
            "source": self.source,
            "direction": self.direction,
            "reason": self.reason,
            "score": self.decision.score,
            "engine": self.decision.engine,
            "started_at": iso(self.started_at),
            "ended_at": iso(self.ended_at),
        }

    def as_json(self) -> dict[str, Any]:
        who = {"person": self.person, "person_id": self.person_id, "external_id": self.external_id}
        marks = {"corrected": self.corrected_at is not None, "hold": self.hold}
        return {"seq": self.seq, "type": "passage", "id": self.id, **who, **self.event_fields(), **marks}


@dataclass(frozen=True, slots=True)
class StoredCandidate:
    person_id: str
    person: str
    score: float


@dataclass(frozen=True, slots=True)
class Search:
    person_id: str | None = None
    camera: str | None = None
    since: datetime | None = None  # started then or later
    until: datetime | None = None  # started before then
    outcome: str | None = None  # an Outcome, or one reason
    held: bool = False  # only those on hold
    source: str | None = None

    def condition(self) -> ColumnElement[bool]:
        matches = and_(true(), *self._filters())
        # Holds are few, so theirs is the index to use. CASE keeps the planner from picking another.
        return passages.c.held & case((matches, True), else_=False) if self.held else matches

    def _filters(self) -> Iterator[ColumnElement[bool]]:
        if self.source:
            yield passages.c.source == self.source
        if self.person_id:
            yield passages.c.person_id == self.person_id
        if self.camera:
            yield passages.c.camera == self.camera
        if self.since:
            yield passages.c.started_at >= self.since
        if self.until:
            yield passages.c.started_at < self.until
        if self.person_id:  # their passages are all named; asking SQL that would mislead its planner
            yield true() if self.outcome in (None, NAMED) else false()
        elif self.outcome == "unnamed":
            yield passages.c.person_id.is_(None)
        elif self.outcome:
            yield passages.c.outcome == self.outcome


_ITS_PICTURES = select(func.count()).where(pictures.c.passage_seq == passages.c.seq)
_PICTURES = _ITS_PICTURES.where(pictures.c.position != FUSED).label("pictures")
_FUSED = _ITS_PICTURES.where(pictures.c.position == FUSED).label("fused")
_HOLD = select(holds.c.note).where(holds.c.passage_seq == passages.c.seq).label("hold")
_PASSAGES = select(passages, people.c.name, people.c.external_id, _HOLD, _PICTURES, _FUSED).outerjoin(
    people, people.c.id == passages.c.person_id
)


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(
        self, search: Search, *, cursor: str | None = None, limit: int = PAGE, oldest_first: bool = False
    ) -> Page[Passage]:
        query, key = _PASSAGES.where(search.condition()), [passages.c.started_at, passages.c.seq]
        with self._database.reading() as connection:
            return read_page(
                connection, query, _passage, key=key, cursor=cursor, limit=limit, rising=oldest_first
            )

    def get(self, passage_id: str) -> Passage:
        with self._database.reading() as connection:
            if row := connection.execute(_PASSAGES.where(passages.c.id == passage_id)).first():
                return _passage(row)
        raise NotFoundError(f"no passage has the id {passage_id!r}")

    def candidates(self, passage_id: str) -> list[StoredCandidate]:
        with self._database.reading() as connection:
            return candidates_of(connection, passage_id)

    def picture(self, passage_id: str, position: int = 0) -> bytes:
        """A JPEG of an aligned face. The best is at position 0, and the fused one at `FUSED`."""
        query = select(pictures.c.passage_seq, pictures.c.jpeg).join(passages)
        query = query.where(passages.c.id == passage_id, pictures.c.position == position)
        with self._database.reading() as connection:
            if row := connection.execute(query).first():
                return decrypt(picture_key(connection, row.passage_seq), row.jpeg)
        which = "the fused face" if position == FUSED else f"picture {position}"
        raise NotFoundError(f"{which} of passage {passage_id!r} is not kept")


def candidates_of(connection: Connection, passage_id: str) -> list[StoredCandidate]:
    """Best first."""
    query = select(people.c.id, people.c.name, candidates.c.score).join_from(candidates, people)
    query = query.join(passages, passages.c.seq == candidates.c.passage_seq).where(
        passages.c.id == passage_id
    )
    return [StoredCandidate(*row) for row in connection.execute(query.order_by(candidates.c.score.desc()))]


def _passage(row: Row[*tuple[Any, ...]]) -> Passage:
    values = row._asdict()
    decided = ("decided_person_id", "decided_reason", "score", "threshold", "margin", "engine", "model_hash")
    values["decision"] = StoredDecision(*(values[column] for column in decided))
    values["person"], values["fused"] = row.name, bool(row.fused)
    values["reason"] = None if row.outcome == NAMED else row.outcome
    return Passage(*(values[field] for field in Passage.__match_args__))
