"""What is handed in for enrolment, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from portico.store.people import Details, Person
from portico.store.photos import Origin


@dataclass(frozen=True, slots=True)
class Offer:
    """One photo."""

    label: str  # how its result names it
    source: Path | bytes = field(repr=False)
    origin: Origin | None = None  # for a passage's picture
    confirmed: bool = False  # it is this person's, whoever else it looks like

    @classmethod
    def of(cls, file: Path) -> Self:
        return cls(str(file), file)


@dataclass(frozen=True, slots=True)
class Applicant:
    """The person with `person_id`, or else a new one, gets the photos and whatever else is given."""

    name: str | None = None
    photos: Sequence[Offer] = ()
    person_id: str | None = None
    details: Details = field(default_factory=Details)
    needs_photo: bool = True  # a new person is not made without a usable one
    revive: bool = False  # allows the external id and the photos of somebody who was erased
    from_folder: bool = False  # which may have been enrolled before, and know nothing of what happened since
    problem: str | None = None  # a reason to refuse, already known


@dataclass(frozen=True, slots=True)
class Resemblance:
    person_id: str | None  # None for somebody new who was not stored, as in a dry run
    person: str
    score: float


@dataclass(frozen=True, slots=True)
class PhotoResult:
    file: str
    outcome: Literal["added", "duplicate", "refused"]
    reason: str | None = None  # reads on from the file's name
    photo_id: str | None = None
    resembles: Resemblance | None = None  # whose face it is already
    partly_hidden: bool = False  # as by a mask
    confirmable: bool = False  # refused only for whom it is like, or unlike: a confirmed offer is taken


@dataclass(frozen=True, slots=True)
class Enrolment:
    outcome: Literal["created", "updated", "unchanged", "refused"]
    person: Person | None
    photos: Sequence[PhotoResult] = ()
    reason: str | None = None  # for a refusal
    strays: Sequence[str] = ()  # the files that were refused as unlike the person's other photos
