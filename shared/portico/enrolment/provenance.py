"""Knowing a photo by its hash, so that enrolling a folder again undoes no erasure, renaming or removal."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from portico.enrolment.applicants import Applicant, Offer, PhotoResult
from portico.errors import NotFoundError
from portico.store import Store
from portico.store.photos import Provenance

WAS_ERASED = "was erased; --revive enrols them again"
UNREAD = Provenance([], [], erased=False)


def settled(applicant: Applicant, offer: Offer, known: Provenance) -> PhotoResult | None:
    """The result of a photo that need not be looked at."""
    if applicant.person_id in known.owners:
        return PhotoResult(offer.label, "duplicate")
    if known.erased and not applicant.revive:
        return PhotoResult(offer.label, "refused", "is a photo of somebody who was erased")
    if _stays_removed(applicant, offer, known):
        return PhotoResult(offer.label, "refused", "was enrolled and then removed; --confirm adds it again")
    return None


def recognised(
    store: Store, applicant: Applicant, known: Sequence[Provenance], names: Collection[str | None]
) -> Applicant:
    """Somebody who seems new, as their photos show them to be. `names` are those being enrolled with them."""
    if applicant.person_id or applicant.problem:
        return applicant
    if not applicant.revive and any(photo.erased for photo in known):
        return replace(applicant, problem=WAS_ERASED)
    holders = [
        set(photo.owners or (photo.former_owners if _stays_removed(applicant, offer, photo) else ()))
        for offer, photo in zip(applicant.photos, known, strict=True)
        if applicant.from_folder and not offer.confirmed
    ]
    for person_id in sorted(set().union(*holders)):
        with suppress(NotFoundError):  # erased meanwhile
            name = store.people.get(person_id).name
            all_theirs = sum(person_id in each for each in holders) == len(known)
            if all_theirs and name not in names and "external_id" not in applicant.details:
                return Applicant(None, applicant.photos, person_id, from_folder=True)  # they were renamed
            problem = (
                f"has a photo that {name} was enrolled from; if they are one person, use that name or id"
            )
            return replace(applicant, problem=problem)
    return applicant


def _stays_removed(applicant: Applicant, offer: Offer, known: Provenance) -> bool:
    """A photo that moves to another enrolled person is no return."""
    theirs = applicant.person_id in known.former_owners if applicant.person_id else bool(known.former_owners)
    return theirs and applicant.from_folder and not (applicant.revive or offer.confirmed)
