"""Enrolling: describe each photo, refuse those that would do harm, and store people in batches."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from portico.engines.threads import map_on_cores
from portico.enrolment.applicants import Applicant, Enrolment, Offer, PhotoResult
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.judging import JudgedPhoto
from portico.enrolment.photos import MAX_BYTES, decode_photo
from portico.enrolment.portrait import as_jpeg, main_face, make_portrait
from portico.enrolment.provenance import UNREAD, recognised, settled
from portico.enrolment.screening import Screen
from portico.errors import ConflictError, InputError, NotFoundError
from portico.packing import pack
from portico.store.people import Person
from portico.store.photos import NewPhoto, Provenance, digest_of
from portico.text import read_bytes
from portico.vision.engine import Engine
from portico.vision.face import LANDMARKS, Location

NO_USABLE_PHOTO = "there is no usable photo"
_BATCH = 50  # people and photos to a transaction, which keeps other writers waiting under 0.2 s


@dataclass(frozen=True, slots=True)
class _Described:
    offer: Offer
    photo: NewPhoto
    judged: JudgedPhoto
    owners: list[str]  # of this very file


_Photos = list[_Described | PhotoResult]  # a result where there is nothing to store
_Examined = tuple[Provenance, _Described | PhotoResult]


class _DryRun(Exception):
    """Rolls a transaction back."""


class Enroller:
    """Not thread-safe, like its gallery, which must hold the inactive too. `by` is for the audit log."""

    def __init__(self, everybody: LiveGallery, by: str, *, dry_run: bool = False) -> None:
        self._live = everybody
        self._store = everybody.store
        self._by = by
        self._dry_run = dry_run
        self._screen = Screen(everybody)

    def enrol(self, applicant: Applicant) -> Enrolment:
        """One photo at a time, on the caller's thread, which bounds the memory that a request takes."""
        examined = [self._examine(self._live.engine, (applicant, offer)) for offer in applicant.photos]
        (enrolment,) = self._finish([self._as_known(applicant, examined, {applicant.name})])
        return enrolment

    def enrol_all(self, applicants: Sequence[Applicant]) -> Iterator[Enrolment]:
        """One result each, in order. A bad photo or applicant stops nothing."""
        offers = [(one, offer) for one in applicants if not one.problem for offer in one.photos]
        examined = map_on_cores(self._examine, offers, self._live.engine)
        names = {applicant.name for applicant in applicants}
        batch: list[tuple[Applicant, _Photos]] = []
        for applicant in applicants:
            theirs = [] if applicant.problem else [next(examined) for _ in applicant.photos]
            batch.append(self._as_known(applicant, theirs, names))
            if sum(1 + len(photos) for _, photos in batch) >= _BATCH:
                yield from self._finish(batch)
                batch = []
        yield from self._finish(batch)

    def _examine(self, engine: Engine, offered: tuple[Applicant, Offer]) -> _Examined:
        applicant, offer = offered
        known = UNREAD
        try:
            data = offer.source if isinstance(offer.source, bytes) else read_bytes(offer.source, MAX_BYTES)
            known = self._store.photos.provenance(digest := digest_of(data))
            return known, settled(applicant, offer, known) or _describe(engine, offer, data, digest, known)
        except InputError as error:
            return known, PhotoResult(offer.label, "refused", str(error))

    def _as_known(
        self, applicant: Applicant, examined: list[_Examined], names: set[str | None]
    ) -> tuple[Applicant, _Photos]:
        found = recognised(self._store, applicant, [known for known, _ in examined], names)
        if found.person_id == applicant.person_id:
            return found, [photo for _, photo in examined]
        offers = zip(found.photos, examined, strict=True)
        return found, [settled(found, offer, known) or photo for offer, (known, photo) in offers]

    def _finish(self, batch: list[tuple[Applicant, _Photos]]) -> list[Enrolment]:
        self._live.refresh()
        try:
            screened = [(applicant, self._screened(applicant, photos)) for applicant, photos in batch]
            saved: list[tuple[Applicant, str]] = []
            with suppress(_DryRun), self._store.transaction():
                enrolments = [self._save(applicant, photos) for applicant, photos in screened]
                if self._dry_run:
                    raise _DryRun
                saved = [
                    (who, one.person.id)
                    for (who, _), one in zip(batch, enrolments, strict=True)
                    if one.person
                ]
            return [
                replace(one, photos=[self._screen.with_saved_id(photo, saved) for photo in one.photos])
                for one in enrolments
            ]
        finally:
            if not self._dry_run:
                self._screen.forget_unsaved()

    def _screened(self, applicant: Applicant, photos: _Photos) -> _Photos:
        """Copies of one file have one vote, and one fate."""
        described = [photo for photo in photos if isinstance(photo, _Described)]
        distinct = {one.photo.digest: one for one in sorted(described, key=lambda one: one.offer.confirmed)}
        faces = [(one.offer, one.judged, one.owners) for one in distinct.values()]
        refusals = dict(zip(distinct, self._screen.refusals(applicant, faces), strict=True))
        return [
            replace(refusal, file=one.offer.label)
            if isinstance(one, _Described) and (refusal := refusals[one.photo.digest])
            else one
            for one in photos
        ]

    def _save(self, applicant: Applicant, photos: _Photos) -> Enrolment:
        refusals = [photo for photo in photos if isinstance(photo, PhotoResult)]
        strays = [photo.file for photo in refusals if photo.confirmable and not photo.resembles]
        try:
            if applicant.problem:
                raise InputError(applicant.problem)
            if not applicant.person_id and applicant.needs_photo and len(refusals) == len(photos):
                raise InputError(NO_USABLE_PHOTO)
            before = self._store.people.get(applicant.person_id) if applicant.person_id else None
            person = self._save_person(applicant)
        except (InputError, ConflictError, NotFoundError) as error:
            return Enrolment("refused", None, refusals, str(error), strays)
        results = [
            self._save_photo(person, photo) if isinstance(photo, _Described) else photo for photo in photos
        ]
        for offer, result in zip(applicant.photos, results, strict=True):
            self._claim_passage(person, offer, result)
        if any(result.outcome != "refused" for result in results):
            person = self._store.people.get(person.id)
        if before is None:
            return Enrolment("created", person, results, strays=strays)
        return Enrolment("unchanged" if person == before else "updated", person, results, strays=strays)

    def _save_person(self, applicant: Applicant) -> Person:
        people, name, details = self._store.people, applicant.name, applicant.details
        if applicant.person_id:
            return people.update(
                applicant.person_id, name=name, by=self._by, revive=applicant.revive, **details
            )
        return people.create(name or "", by=self._by, revive=applicant.revive, **details)

    def _save_photo(self, person: Person, photo: _Described) -> PhotoResult:
        templates = {self._live.model_hash: pack(photo.judged.template.description)}
        added = self._store.photos.add(person.id, photo.photo, by=self._by, templates=templates)
        if not added:
            return PhotoResult(photo.offer.label, "duplicate")
        if photo.offer.confirmed:
            self._store.audit.record(self._by, "photo.confirmed", person.id, added.id)
        return PhotoResult(photo.offer.label, "added", photo_id=added.id)

    def _claim_passage(self, person: Person, offer: Offer, result: PhotoResult) -> None:
        if offer.origin and offer.origin.passage_id and result.outcome != "refused":
            with suppress(NotFoundError):  # it expired meanwhile
                self._store.passages.correct(offer.origin.passage_id, person.id, by=self._by)


def _describe(engine: Engine, offer: Offer, data: bytes, digest: str, known: Provenance) -> _Described:
    if offer.origin:  # a passage's picture is aligned already
        portrait, landmarks = data, LANDMARKS
    else:
        picture = decode_photo(data)
        portrait, landmarks = make_portrait(picture, main_face(picture, engine.finder, must_be_clear=True))
    # From what is stored, so that a template that is made again equals the first.
    judged = JudgedPhoto.of(
        decode_photo(portrait), Location(landmarks), engine, from_passage=bool(offer.origin)
    )
    conditions = judged.template.conditions.tobytes()
    photo = NewPhoto(portrait, as_jpeg(judged.face.image), landmarks, digest, conditions, offer.origin)
    return _Described(offer, photo, judged, known.owners)
