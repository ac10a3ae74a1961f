"""Enrolling: describe each photo, store people in batches, then warn of doubtful faces."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from portico.engines.strangers import empty_gallery
from portico.engines.threads import map_on_cores
from portico.enrolment.applicants import Applicant, Enrolment, Offer, PhotoResult
from portico.enrolment.gallery import LiveGallery, stored_face
from portico.enrolment.photos import MAX_BYTES, decode_photo
from portico.enrolment.portrait import as_jpeg, face_of, main_face, make_portrait
from portico.errors import ConflictError, InputError, NotFoundError
from portico.packing import pack
from portico.store.history import Candidate
from portico.store.people import Person
from portico.store.photos import NewPhoto, digest_of
from portico.text import read_bytes
from portico.vision.describer import Arrays
from portico.vision.engine import Engine
from portico.vision.face import LANDMARKS
from portico.vision.naming.evidence import Evidence, gather_evidence
from portico.vision.naming.gallery import Enrolled, Gallery

NO_USABLE_PHOTO = "there is no usable photo"
_BATCH = 50  # people and photos to a transaction, which keeps other writers waiting under 0.2 s
_UNLIKE = 1.5  # of 70 pairs of news photos, one person's scored over 2.7 and two people's under 1.3


@dataclass(frozen=True, slots=True)
class _Described:
    label: str
    photo: NewPhoto
    template: Arrays
    evidence: Evidence


_Photos = list[_Described | PhotoResult]  # a result where there is nothing to store


class _DryRun(Exception):
    """Rolls a transaction back."""


class Enroller:
    """Not thread-safe, like its gallery. `by` is the actor for the audit log."""

    def __init__(self, live: LiveGallery, by: str, *, dry_run: bool = False) -> None:
        self._live = live
        self._store = live.store
        self._by = by
        self._dry_run = dry_run

    def enrol(self, applicant: Applicant) -> Enrolment:
        (enrolment,) = self.enrol_all([applicant])
        return enrolment

    def enrol_all(self, applicants: Sequence[Applicant]) -> Iterator[Enrolment]:
        """One result each, in order. A bad photo or applicant stops nothing."""
        offers = [(one.person_id, offer) for one in applicants if not one.problem for offer in one.photos]
        described = map_on_cores(self._describe, offers, self._live.engine)
        batch: list[tuple[Applicant, _Photos]] = []
        for applicant in applicants:
            batch.append(
                (applicant, [] if applicant.problem else [next(described) for _ in applicant.photos])
            )
            if sum(1 + len(photos) for _, photos in batch) >= _BATCH:
                yield from self._finish(batch)
                batch = []
        yield from self._finish(batch)

    def _describe(self, engine: Engine, offered: tuple[str | None, Offer]) -> _Described | PhotoResult:
        person_id, offer = offered
        try:
            data = offer.source if isinstance(offer.source, bytes) else read_bytes(offer.source, MAX_BYTES)
            digest = digest_of(data)
            if person_id and person_id in self._store.photos.owners(digest):
                return PhotoResult(offer.label, "duplicate")
            if offer.aligned:
                portrait, landmarks = data, LANDMARKS
            else:
                picture = decode_photo(data)
                portrait, landmarks = make_portrait(
                    picture, main_face(picture, engine.finder, must_be_clear=True)
                )
        except InputError as error:
            return PhotoResult(offer.label, "refused", str(error))
        face = face_of(portrait, landmarks, engine.finder)
        photo = NewPhoto(portrait, as_jpeg(face.image), landmarks, digest)
        template = engine.describer.template(face)
        return _Described(offer.label, photo, template, gather_evidence(engine.describer, [face]))

    def _finish(self, batch: list[tuple[Applicant, _Photos]]) -> Iterator[Enrolment]:
        with suppress(_DryRun), self._store.transaction():
            enrolments = [self._save(applicant, photos) for applicant, photos in batch]
            if self._dry_run:
                raise _DryRun
        self._live.refresh()
        for enrolment, (applicant, photos) in zip(enrolments, batch, strict=True):
            if enrolment.person:
                checked = [
                    self._with_warnings(result, photo.evidence, enrolment.person.id)
                    if isinstance(photo, _Described)
                    else result
                    for result, photo in zip(enrolment.photos, photos, strict=True)
                ]
                enrolment = replace(enrolment, photos=checked, strays=self._strays(applicant, photos))
            yield enrolment

    def _save(self, applicant: Applicant, photos: _Photos) -> Enrolment:
        refusals = [photo for photo in photos if isinstance(photo, PhotoResult)]
        try:
            if applicant.problem:
                raise InputError(applicant.problem)
            if not applicant.person_id and applicant.needs_photo and len(refusals) == len(photos):
                raise InputError(NO_USABLE_PHOTO)
            before = self._store.people.get(applicant.person_id) if applicant.person_id else None
            person = self._save_person(applicant)
        except (InputError, ConflictError, NotFoundError) as error:
            return Enrolment("refused", None, refusals, str(error))
        results = [
            self._save_photo(person, photo) if isinstance(photo, _Described) else photo for photo in photos
        ]
        if any(result.outcome == "added" for result in results):
            person = self._store.people.get(person.id)
        if before is None:
            return Enrolment("created", person, results)
        return Enrolment("unchanged" if person == before else "updated", person, results)

    def _save_person(self, applicant: Applicant) -> Person:
        people, name, details = self._store.people, applicant.name, applicant.details
        if applicant.person_id:
            return people.update(
                applicant.person_id, name=name, by=self._by, revive=applicant.revive, **details
            )
        return people.create(name or "", by=self._by, revive=applicant.revive, **details)

    def _save_photo(self, person: Person, photo: _Described) -> PhotoResult:
        templates = {self._live.model_hash: pack(photo.template)}
        if added := self._store.photos.add(person.id, photo.photo, by=self._by, templates=templates):
            return PhotoResult(photo.label, "added", photo_id=added.id)
        return PhotoResult(photo.label, "duplicate")

    def _with_warnings(self, result: PhotoResult, evidence: Evidence, person_id: str) -> PhotoResult:
        resembles = self._look_alike(evidence, person_id)
        return replace(result, resembles=resembles, partly_hidden=evidence.partly_hidden)

    def _look_alike(self, evidence: Evidence, person_id: str) -> Candidate | None:
        decision = self._live.gallery.decide([evidence])
        other = next((one for one in decision.candidates if one.person_id != person_id), None)
        if other is None or decision.threshold is None or other.score < decision.threshold:
            return None
        name = self._store.people.names([other.person_id]).get(other.person_id)
        return Candidate(other.person_id, name, other.score) if name else None

    def _strays(self, applicant: Applicant, photos: _Photos) -> list[str]:
        described = [photo for photo in photos if isinstance(photo, _Described)]
        if not described or self._live.engine.name == "sift":  # to sift, a change of pose is as unlike
            return []
        first = self._first_stored(applicant.person_id) or described.pop(0).template
        if not described:
            return []
        self._first_alone.put({"first": Enrolled([first])})
        scores = {photo.label: self._first_alone.decide([photo.evidence]).score for photo in described}
        return [label for label, score in scores.items() if score is not None and score < _UNLIKE]

    def _first_stored(self, person_id: str | None) -> Arrays | None:
        with suppress(NotFoundError):  # removed meanwhile
            if person_id and (stored := self._store.photos.of(person_id)):
                engine = self._live.engine
                return engine.describer.template(stored_face(self._store, stored[0].id, engine))
        return None

    @cached_property
    def _first_alone(self) -> Gallery:
        return empty_gallery(self._live.engine, self._live.settings)
