"""Whose a face is: not somebody else's already, and not the odd one out among a person's photos."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from portico.enrolment.applicants import Applicant, Offer, PhotoResult
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.sample import Sample, stored_samples
from portico.errors import NotFoundError
from portico.store.history import Candidate
from portico.vision.naming.gallery import Enrolled

# Two photos are one person's unless so many strangers would score as high. See docs/enrolment.md.
_AGREEMENT_RATE = 0.005
_UNLIKE = "is unlike this person's other photos, so it may show somebody else"
_UNDECIDED = "is unlike this person's other photos, and nothing says which of them are theirs"
_STORED_IS_ODD = "agrees with the other new photos, but a stored one does not; check that one first"


class Screen:
    """Its gallery must hold the inactive too. The faces that it lets through are held there until saved."""

    def __init__(self, everybody: LiveGallery) -> None:
        self._live = everybody
        self._unsaved: dict[str, Applicant] = {}  # by the id that stands in for theirs

    def refusals(
        self, applicant: Applicant, faces: Sequence[tuple[Offer, Sample]]
    ) -> list[PhotoResult | None]:
        """One for each face, or None where it may be enrolled."""
        refusals = [None if offer.confirmed else self._taken(applicant, offer, one) for offer, one in faces]
        left = [row for row, refusal in enumerate(refusals) if not refusal]
        for row, reason in zip(
            left, self._mismatches(applicant.person_id, [faces[row] for row in left]), strict=True
        ):
            if reason:
                refusals[row] = PhotoResult(faces[row][0].label, "refused", reason, confirmable=True)
        if kept := [one.template for (_, one), refusal in zip(faces, refusals, strict=True) if not refusal]:
            self._unsaved[stand_in := f"unsaved/{len(self._unsaved)}"] = applicant
            self._live.gallery.put({stand_in: Enrolled(kept)})
        return refusals

    def forget_unsaved(self) -> None:
        self._live.gallery.remove(*self._unsaved)
        self._unsaved.clear()

    def _taken(self, applicant: Applicant, offer: Offer, sample: Sample) -> PhotoResult | None:
        for match in self._live.gallery.decide([sample.evidence]).candidates:
            if match.passes and (owner := self._owner(match.person_id, match.score)):
                if applicant.person_id and owner.person_id == applicant.person_id:
                    continue
                reason = f"shows a face that is already enrolled as {owner.person}"
                return PhotoResult(offer.label, "refused", reason, resembles=owner, confirmable=True)
        return None

    def _owner(self, person_id: str, score: float) -> Candidate | None:
        """Somebody who is new in this batch has no id yet."""
        if unsaved := self._unsaved.get(person_id):
            if not unsaved.person_id:
                return Candidate("", unsaved.name or "", score)
            person_id = unsaved.person_id
        with suppress(NotFoundError):  # erased meanwhile
            return Candidate(person_id, self._live.store.people.get(person_id).name, score)
        return None

    def _mismatches(self, person_id: str | None, new: Sequence[tuple[Offer, Sample]]) -> list[str | None]:
        """A new photo must agree with a stored or confirmed one. With none stored, the majority will do."""
        live = self._live
        stored = stored_samples(live.store, person_id, live.engine) if person_id and new else {}
        labels = same_person([*stored.values(), *(sample for _, sample in new)], live)
        trusted = labels[np.array([True] * len(stored) + [offer.confirmed for offer, _ in new], bool)]
        odd = outnumbered(labels)
        reasons: list[str | None] = []
        for row in range(len(stored), len(labels)):
            if labels[row] in trusted:
                reasons.append(None)
            elif odd[row]:
                reasons.append(_UNDECIDED if odd.all() and not len(trusted) else _UNLIKE)
            else:
                reasons.append(_STORED_IS_ODD if stored else None)
        return reasons


def same_person(samples: Sequence[Sample], live: LiveGallery) -> NDArray[np.intp]:
    """A number for each face, which those of one person share."""
    labels = np.arange(len(samples))
    if live.engine.name == "sift" or len(samples) < 2:  # to sift, another pose is as unlike as another person
        return np.zeros_like(labels)
    alone = live.gallery.emptied(_AGREEMENT_RATE)
    for row, sample in enumerate(samples[:-1]):
        alone.put({"them": Enrolled([sample.template])})
        for other in range(row + 1, len(samples)):
            if labels[other] != labels[row] and alone.decide([samples[other].evidence]).candidates[0].passes:
                labels[labels == labels[other]] = labels[row]
    return labels


def outnumbered(labels: NDArray[np.intp]) -> NDArray[np.bool_]:
    """All but the largest group. Where two are as large, nothing decides, so all."""
    sizes = np.bincount(labels)
    largest = np.flatnonzero(sizes == sizes.max(initial=0))
    return labels != largest[0] if len(largest) == 1 else np.ones(len(labels), bool)
