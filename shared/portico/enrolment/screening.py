"""Which faces may be enrolled: none that is flawed, somebody else's, or the odd one out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from portico.enrolment.applicants import Applicant, Offer, PhotoResult, Resemblance
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.judging import FLAWS, JudgedPhoto
from portico.errors import NotFoundError
from portico.vision.geometry import Floats
from portico.vision.naming.gallery import Enrolled, Template

# Two photos are one person's unless so many strangers would score as high. See docs/enrolment.md.
_AGREEMENT_RATE = 0.005
_UNLIKE = "is unlike this person's other photos, so it may show somebody else"
_UNDECIDED = "is unlike this person's other photos, and nothing says which of them are theirs"
_STORED_IS_ODD = "agrees with the other new photos, but a stored one does not; check that one first"
_REFUSED_VOTE = 0.75  # of a photo that is refused anyway: two of them outvote a usable one, and one does not

Flags = NDArray[np.bool_]


class Screen:
    """Its gallery must hold the inactive too. The faces that it lets through are held there until saved."""

    def __init__(self, everybody: LiveGallery) -> None:
        self._live = everybody
        self._unsaved: dict[str, Applicant] = {}  # by the id that stands in for theirs

    def refusals(
        self, applicant: Applicant, faces: Sequence[tuple[Offer, JudgedPhoto, list[str]]]
    ) -> list[PhotoResult | None]:
        """One for each face, or None where it may be enrolled. With it come those who have its very file."""
        refusals = [_flawed(*face[:2]) or self._taken(applicant, *face) for face in faces]
        photos, usable = [photo for _, photo, _ in faces], np.array([not each for each in refusals], bool)
        confirmed = usable & np.array([offer.confirmed for offer, _, _ in faces], bool)
        if (usable & ~confirmed).any():
            for row, reason in self._mismatches(applicant.person_id, photos, usable, confirmed):
                refusals[row] = PhotoResult(faces[row][0].label, "refused", reason, confirmable=True)
        kept = [photo.template for photo, refusal in zip(photos, refusals, strict=True) if not refusal]
        if kept and not applicant.problem:
            self._unsaved[stand_in := f"unsaved/{len(self._unsaved)}"] = applicant
            self._live.gallery.put({stand_in: Enrolled(kept)})
        return refusals

    def with_saved_id(self, result: PhotoResult, saved: Sequence[tuple[Applicant, str]]) -> PhotoResult:
        """Somebody who is new in a batch has an id only once that is saved."""
        if not (result.resembles and (unsaved := self._unsaved.get(result.resembles.person_id or ""))):
            return result
        person_id = next((person_id for applicant, person_id in saved if applicant is unsaved), None)
        return replace(result, resembles=replace(result.resembles, person_id=person_id))

    def forget_unsaved(self) -> None:
        self._live.gallery.remove(*self._unsaved)
        self._unsaved.clear()

    def _taken(
        self, applicant: Applicant, offer: Offer, photo: JudgedPhoto, owners: list[str]
    ) -> PhotoResult | None:
        for person_id, score in () if offer.confirmed else self._claims(offer, photo, owners):
            owner = self._owner(person_id, score)
            if owner and not (applicant.person_id and owner.person_id == applicant.person_id):
                reason = f"shows a face that is already enrolled as {owner.person}"
                return PhotoResult(offer.label, "refused", reason, resembles=owner, confirmable=True)
        return None

    def _claims(self, offer: Offer, photo: JudgedPhoto, owners: list[str]) -> Iterator[tuple[str, float]]:
        """Whose it could be, with the score. A whole walk may have been named where one face is not."""
        matches = self._live.gallery.decide([photo.evidence]).candidates
        scores = {match.person_id: match.score for match in matches}
        yield from ((owner, scores.get(owner, 0)) for owner in owners)
        yield from ((match.person_id, match.score) for match in matches if match.passes)
        if offer.origin and offer.origin.passage_id:
            with suppress(NotFoundError):  # it expired meanwhile
                if (passage := self._live.store.history.get(offer.origin.passage_id)).person_id:
                    yield passage.person_id, passage.decision.score or 0

    def _owner(self, person_id: str, score: float) -> Resemblance | None:
        if unsaved := self._unsaved.get(person_id):
            if not unsaved.person_id:
                return Resemblance(person_id, unsaved.name or "", score)
            person_id = unsaved.person_id
        with suppress(NotFoundError):  # erased meanwhile
            return Resemblance(person_id, self._live.store.people.get(person_id).name, score)
        return None

    def _mismatches(
        self, person_id: str | None, photos: Sequence[JudgedPhoto], usable: Flags, confirmed: Flags
    ) -> Iterator[tuple[int, str]]:
        """A new photo must agree with the stored or the confirmed ones. If none is stored, most decide."""
        live = self._live
        stored = live.templates([person_id]).get(person_id, []) if person_id else []
        labels = same_person(photos, live)
        odd = outnumbered(labels, np.where(usable, 1, _REFUSED_VOTE))
        for row in np.flatnonzero(usable & ~confirmed).tolist():
            if labels[row] in labels[confirmed] or (stored and _agrees(photos[row], stored, live)):
                continue
            if stored:
                yield row, _STORED_IS_ODD if np.sum(labels == labels[row]) > len(stored) else _UNLIKE
            elif odd[row]:
                yield row, _UNDECIDED if odd.all() and not confirmed.any() else _UNLIKE


def _flawed(offer: Offer, photo: JudgedPhoto) -> PhotoResult | None:
    if photo.flaw is None:
        return None
    return PhotoResult(offer.label, "refused", FLAWS[photo.flaw], partly_hidden=photo.flaw == "partly_hidden")


def _agrees(photo: JudgedPhoto, templates: Sequence[Template], live: LiveGallery, tries: int = 1) -> bool:
    if live.engine.name == "sift":  # to it, another pose is as unlike as another person
        return True
    alone = live.gallery.emptied(_AGREEMENT_RATE / tries)
    alone.put({"them": Enrolled(templates)})
    return alone.decide([photo.evidence]).candidates[0].passes


def same_person(photos: Sequence[JudgedPhoto], live: LiveGallery) -> NDArray[np.intp]:
    """A number for each face, which those of one person share."""
    labels = np.arange(len(photos))
    for (row, first), (other, second) in combinations(enumerate(photos), 2):
        if labels[other] != labels[row] and _agrees(second, [first.template], live, tries=len(photos) - 1):
            labels[labels == labels[other]] = labels[row]
    return labels


def outnumbered(labels: NDArray[np.intp], votes: Floats | None = None) -> Flags:
    """All but the largest group. Where two are as large, nothing decides, so all."""
    sizes = np.bincount(labels, votes)
    largest = np.flatnonzero(sizes == sizes.max(initial=0))
    return labels != largest[0] if len(largest) == 1 else np.ones(len(labels), bool)
