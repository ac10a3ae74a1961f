"""The history: searching, exporting, correcting and holding passages."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, BaseModel, Field

from portico.enrolment.passages import has_good_face
from portico.gateway.access import Caller
from portico.gateway.context import Paging, Strict, TheCaller, TheStore
from portico.gateway.guard import guarded, needs
from portico.gateway.spreadsheet import as_csv
from portico.store import Store, history
from portico.store.cameras import Outage
from portico.store.history import Outcome, Search, StoredCandidate, StoredDecision
from portico.store.paging import MAX_PAGE, Page, every
from portico.store.photos import digest_of
from portico.vision.naming.decision import Reason

# Scores are in standard deviations above a stranger's: half of one clears this face and spares the person.
THRESHOLD_STEP = 0.5

router = guarded("history", "history")
EventTime = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class Period(Strict):
    camera: str | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None


class Filters(Period):
    person_id: str | None = None
    outcome: Literal[Outcome, Reason] | None = None
    held: bool = Field(False, description="Only those on hold.")


class PassageQuery(Filters, Paging):
    pass


class OutageQuery(Period, Paging):
    pass


class PassageSummary(BaseModel):
    """As its event has it, with any correction applied."""

    id: str
    camera: str
    source: str
    direction: str
    person: str | None
    person_id: str | None
    external_id: str | None
    reason: str | None
    score: float | None
    engine: str
    started_at: EventTime
    ended_at: EventTime
    corrected: bool
    hold: str | None = Field(description="The hold's note, while it is on hold.")
    pictures: int = Field(description="How many are still kept.")


class PassageDetail(PassageSummary):
    fused: bool = Field(description="A fused face is kept. Only a grainy or cut face has one.")
    face_width: float
    decision: StoredDecision = Field(description="As it was first made.")
    candidates: list[StoredCandidate]
    version: str
    corrected_at: datetime | None
    enrolled: bool = Field(description="Its face is one of its person's photos. A correction removes that.")


class Correction(Strict):
    person_id: str | None = Field(description="Who it really was; null for nobody enrolled.")


class Suggestion(BaseModel):
    """A threshold of this person's own, under which the wrong name would not have been given."""

    person_id: str
    person: str
    threshold: float


class Corrected(BaseModel):
    passage: PassageDetail
    suggestion: Suggestion | None
    offer_face: bool = Field(
        description="Its face is good enough to add to this person's photos, and this token may enrol it."
    )


class Hold(Strict):
    note: str = ""


@router.get("/passages")
def list_passages(
    query: Annotated[PassageQuery, Query()], store: TheStore, caller: TheCaller
) -> Page[PassageSummary]:
    """Newest first. `since` and `until` go by a passage's start."""
    search = _audited_search(store, caller, query, "history.searched")
    page = store.history.page(search, cursor=query.cursor, limit=query.limit)
    return Page(
        [PassageSummary(**passage.as_json(), pictures=passage.pictures) for passage in page.items], page.next
    )


@router.get("/passages.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
def export_passages(
    query: Annotated[Filters, Query()], store: TheStore, caller: TheCaller
) -> StreamingResponse:
    search = _audited_search(store, caller, query, "history.exported")
    passages = every(lambda cursor: store.history.page(search, cursor=cursor, limit=MAX_PAGE))
    headers = {"Content-Disposition": 'attachment; filename="passages.csv"'}
    return StreamingResponse(as_csv(passages), headers=headers, media_type="text/csv")


@router.get("/passages/{passage_id}")
def get_passage(passage_id: str, store: TheStore) -> PassageDetail:
    return _detail(store, store.history.get(passage_id))


@router.post("/passages/{passage_id}/correction", dependencies=needs("people"))
def correct_passage(passage_id: str, body: Correction, store: TheStore, caller: TheCaller) -> Corrected:
    """Readers get `passage.updated`. To take the suggestion, PATCH that person's `threshold`.

    A photo that was made from this passage for somebody else is removed.
    """
    passage = store.passages.correct(passage_id, body.person_id, by=caller.actor)
    return Corrected(
        passage=_detail(store, passage),
        suggestion=_suggestion(store, passage),
        offer_face=caller.may("pictures") and _has_new_face(store, passage),
    )


@router.put("/passages/{passage_id}/hold", dependencies=needs("admin"))
def hold_passage(passage_id: str, body: Hold, store: TheStore, caller: TheCaller) -> PassageDetail:
    """Keep a passage and its pictures until it is released."""
    return _detail(store, store.passages.hold(passage_id, body.note, by=caller.actor))


@router.delete("/passages/{passage_id}/hold", dependencies=needs("admin"))
def release_passage(passage_id: str, store: TheStore, caller: TheCaller) -> PassageDetail:
    return _detail(store, store.passages.release(passage_id, by=caller.actor))


@router.get("/outages")
def list_outages(query: Annotated[OutageQuery, Query()], store: TheStore) -> Page[Outage]:
    """Times when a camera was not watched that overlap the period, newest first."""
    return store.cameras.outages(**query.model_dump())


def _audited_search(store: Store, caller: Caller, filters: Filters, action: str) -> Search:
    """The log gets a real id and the filters' names. What the caller typed could be a person's name."""
    given = filters.model_dump(include=set(Filters.model_fields), exclude_defaults=True)
    subject = store.people.get(filters.person_id).id if filters.person_id else ""
    store.audit.record(caller.actor, action, subject, ", ".join(given))
    return Search(**given)


def _detail(store: Store, passage: history.Passage) -> PassageDetail:
    return PassageDetail(
        **passage.as_json(),
        pictures=passage.pictures,
        fused=passage.fused,
        face_width=passage.face_width,
        decision=passage.decision,
        candidates=store.history.candidates(passage.id),
        version=passage.version,
        corrected_at=passage.corrected_at,
        enrolled=bool(store.photos.from_passage(passage.id)),
    )


def _has_new_face(store: Store, passage: history.Passage) -> bool:
    """By digest, since a face that version 0.1.0 enrolled does not know its passage."""
    if passage.person_id is None or not has_good_face(store, passage.id):
        return False
    pictures = (store.history.picture(passage.id, position) for position in range(passage.pictures))
    return not any(passage.person_id in store.photos.owners(digest_of(picture)) for picture in pictures)


def _suggestion(store: Store, passage: history.Passage) -> Suggestion | None:
    first = passage.decision
    if first.person_id is None or first.person_id == passage.person_id or first.score is None:
        return None
    person, threshold = store.people.get(first.person_id), round(first.score + THRESHOLD_STEP, 2)
    if person.threshold is not None and person.threshold >= threshold:
        return None
    return Suggestion(person_id=person.id, person=person.name, threshold=threshold)
