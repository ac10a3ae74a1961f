"""Whose face a photo shows."""

from dataclasses import dataclass

from portico.enrolment.gallery import LiveGallery
from portico.enrolment.photos import decode_photo
from portico.enrolment.portrait import photo_evidence
from portico.store.history import StoredCandidate
from portico.vision.naming.decision import Reason
from portico.vision.naming.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Identification:
    person: str | None
    person_id: str | None
    external_id: str | None
    reason: Reason | None  # why nobody is named
    score: float | None
    threshold: float | None
    candidates: list[StoredCandidate]  # best first, even when nobody is named


def identify_photo(data: bytes, live: LiveGallery) -> Identification:
    return identify(photo_evidence(decode_photo(data), live.engine), live)


def identify(evidence: list[Evidence], live: LiveGallery) -> Identification:
    decision = live.refresh().decide(evidence)
    names = live.store.people.names([candidate.person_id for candidate in decision.candidates])
    person = live.store.people.get(decision.person_id) if decision.person_id else None
    return Identification(
        person=person.name if person else None,
        person_id=decision.person_id,
        external_id=person.external_id if person else None,
        reason=decision.reason,
        score=decision.score,
        threshold=decision.threshold,
        candidates=[
            StoredCandidate(candidate.person_id, names[candidate.person_id], candidate.score)
            for candidate in decision.candidates
            if candidate.person_id in names
        ],
    )
