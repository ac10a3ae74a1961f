"""Writing passages: the early name, the final word, corrections and holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from sqlalchemy import Connection, select

from portico.errors import ConflictError, InputError
from portico.settings.retention import Retention
from portico.store.audit import Audit
from portico.store.database import Database, counter, put
from portico.store.events import HEAD, emit
from portico.store.gallery import is_member
from portico.store.history import FUSED, NAMED, History, Passage, StoredDecision
from portico.store.keys import encrypt, new_picture_key
from portico.store.ledger import has_entry
from portico.store.people import People
from portico.store.photos import Photos
from portico.store.tables import baselines, cameras, candidates, events, holds, passages, people, pictures
from portico.store.values import clean_note, iso, now

_installed_version = cache(version)


@dataclass(frozen=True, slots=True)
class NewPassage:
    id: str
    camera: str
    source: str
    direction: str
    started_at: datetime
    ended_at: datetime
    face_width: float
    decision: StoredDecision
    candidates: Sequence[tuple[str, float]] = ()  # a person's id and their score
    pictures: Sequence[bytes] = ()  # JPEGs of aligned faces, the best first
    fused: bytes | None = None  # a JPEG of many frames as one; it is kept only together with `pictures`
    frames: Sequence[dict[str, Any]] | None = None  # if given, the event carries them and the candidates


class Passages:
    def __init__(self, database: Database, retention: Retention) -> None:
        self._database = database
        self._retention = retention
        self._history = History(database)
        self._audit = Audit(database)

    def identify(
        self, passage_id: str, camera: str, person_id: str, at: datetime, source: str = "live"
    ) -> bool:
        """Send `identified`, unless this passage has had an event or the person has just left the gallery."""
        with self._database.writing() as connection:
            if _sent(connection, passage_id) or not _is_member(connection, person_id):
                return False
            fields = {"camera": camera, "source": source, "at": iso(at)}
            emit(connection, "identified", passage_id, person_id, fields)
            return True

    def identified_as(self, passage_id: str) -> str | None:
        """The id of the person whom `identified` named, if it was sent."""
        sent = (events.c.subject == passage_id) & (events.c.type == "identified")
        with self._database.reading() as connection:
            person_id: str | None = connection.scalar(select(events.c.person_id).where(sent))
            return person_id

    def record(self, passage: NewPassage) -> bool:
        """Store a passage and send its event. A replay does neither, and gives False."""
        with self._database.writing() as connection:
            sent = _sent(connection, passage.id)
            if "passage" in sent:
                return False
            named = passage.decision.person_id
            if sent.get("identified") == "erased" or (named and not _is_member(connection, named)):
                # The worker had not yet heard that this person was erased or deactivated.
                decision = replace(
                    passage.decision, person_id=None, reason="no_match", score=None, margin=None
                )
                passage = replace(passage, decision=decision, candidates=(), pictures=())
            seq = counter(connection, HEAD) + 1
            self._insert(connection, seq, passage)
            fields = self._history.get(passage.id).event_fields()
            if passage.frames is not None:
                fields["frames"] = list(passage.frames)
            emit(connection, "passage", passage.id, passage.decision.person_id, fields)
            return True

    def correct(self, passage_id: str, person_id: str | None, *, by: str) -> Passage:
        """Say who it really was, or with None that it was nobody enrolled. The first decision is kept."""
        with self._database.writing() as connection:
            passage = self._history.get(passage_id)
            if person_id == (previous := passage.person_id):
                return passage
            named = person_id is not None
            if person_id is not None:
                People(self._database).get(person_id)  # it raises if there is no such person
            outcome = NAMED if named else "corrected"
            passage = self._change(
                connection, passage, person_id=person_id, outcome=outcome, corrected_at=now()
            )
            connection.execute(
                pictures.update().where(pictures.c.passage_seq == passage.seq), {"named": named}
            )
            emit(connection, "passage.updated", passage_id, person_id, passage.event_fields(), previous)
            self._audit.record(by, "passage.corrected", passage_id)
            self._unlearn(connection, passage, by)
            return passage

    def hold(self, passage_id: str, note: str = "", *, by: str) -> Passage:
        """Keep a passage and its pictures past their time, until it is released."""
        with self._database.writing() as connection:
            passage = self._history.get(passage_id)
            self._audit.record(by, "passage.held", passage_id)
            put(
                connection,
                holds,
                passage_seq=passage.seq,
                note=clean_note(note, "note") or passage.hold or "",
            )
            return self._change(connection, passage, held=True)

    def release(self, passage_id: str, *, by: str) -> Passage:
        with self._database.writing() as connection:
            passage = self._history.get(passage_id)
            if passage.hold is not None:
                self._audit.record(by, "passage.released", passage_id)
            connection.execute(holds.delete().where(holds.c.passage_seq == passage.seq))
            return self._change(connection, passage, held=False)

    def _unlearn(self, connection: Connection, corrected: Passage, by: str) -> None:
        """Its face is nobody else's photo any longer, and must not count as an impostor against its owner."""
        photos = Photos(self._database)
        for photo in photos.from_passage(corrected.id):
            if photo.person_id != corrected.person_id:
                photos.remove(photo.id, by=by)
        if corrected.source == "live" and corrected.decision.reason not in ("poor_quality", "too_small"):
            theirs = (baselines.c.person_id == corrected.person_id) & (baselines.c.camera == corrected.camera)
            connection.execute(baselines.delete().where(theirs))

    def _change(self, connection: Connection, passage: Passage, **values: object) -> Passage:
        connection.execute(passages.update().where(passages.c.seq == passage.seq), values)
        passage = self._history.get(passage.id)
        if passage.person_id and has_entry(connection, "person.erased", passage.person_id):
            raise ConflictError(f"person {passage.person_id} is being erased")
        return passage

    def _insert(self, connection: Connection, seq: int, passage: NewPassage) -> None:
        put(connection, cameras, name=passage.camera)
        connection.execute(passages.insert(), _row(seq, passage))
        scores = {person_id: score for person_id, score in passage.candidates if math.isfinite(score)}
        enrolled = connection.scalars(select(people.c.id).where(people.c.id.in_(scores))).all()
        if rows := [{"person_id": who, "score": float(scores[who])} for who in enrolled]:
            connection.execute(candidates.insert().values(passage_seq=seq), rows)
        named = passage.decision.person_id is not None
        if passage.pictures and self._retention.picture_days(named):
            key = new_picture_key(connection, seq)
            jpegs = [*enumerate(passage.pictures), *([(FUSED, passage.fused)] if passage.fused else [])]
            rows = [{"position": at, "jpeg": encrypt(key, jpeg)} for at, jpeg in jpegs]
            connection.execute(pictures.insert().values(passage_seq=seq, named=named, stored_at=now()), rows)


def _sent(connection: Connection, passage_id: str) -> dict[str, str]:
    """The types of event that a passage has had, each "kept" or "erased"."""
    query = select(events.c.type, events.c.fields.is_(None)).where(events.c.subject == passage_id)
    sent = {kind: "erased" if erased else "kept" for kind, erased in connection.execute(query)}
    if connection.scalar(select(passages.c.id).where(passages.c.id == passage_id)):
        sent["passage"] = "kept"  # one on hold outlives its events
    return sent


def _is_member(connection: Connection, person_id: str) -> bool:
    return connection.scalar(select(people.c.id).where(people.c.id == person_id, is_member())) is not None


def _row(seq: int, passage: NewPassage) -> dict[str, Any]:
    decision = passage.decision
    if decision.person_id is None and not decision.reason:
        raise InputError(f"passage {passage.id} names nobody, and gives no reason")
    walk = ("id", "camera", "source", "direction", "started_at", "ended_at")
    return {
        **{field: getattr(passage, field) for field in walk},
        "seq": seq,
        "stored_at": now(),
        "held": False,
        "face_width": float(passage.face_width),
        "person_id": decision.person_id,
        "outcome": NAMED if decision.person_id else decision.reason,
        "decided_person_id": decision.person_id,
        "decided_reason": decision.reason,
        "score": _finite(decision.score),
        "threshold": _finite(decision.threshold),
        "margin": _finite(decision.margin),
        "engine": decision.engine,
        "model_hash": decision.model_hash,
        "version": _installed_version("portico"),
    }


def _finite(number: float | None) -> float | None:
    """JSON has no infinity."""
    return float(number) if number is not None and math.isfinite(number) else None
