"""What is handed in for enrolment, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from portico.store.history import Candidate
from portico.store.people import Details, Person


@dataclass(frozen=True, slots=True)
class Offer:
    """One photo."""

    label: str  # how its result names it
    source: Path | bytes = field(repr=False)
    aligned: bool = False  # a passage's picture: the face is known to fill it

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
    revive: bool = False  # allows the external id of somebody who was erased
    problem: str | None = None  # a reason to refuse, already known


@dataclass(frozen=True, slots=True)
class PhotoResult:
    file: str
    outcome: Literal["added", "duplicate", "refused"]
    reason: str | None = None  # reads on from the file's name
    photo_id: str | None = None
    resembles: Candidate | None = None  # somebody else, whose name this face would be given
    partly_hidden: bool = False  # as by a mask, which makes it a little like every masked stranger


@dataclass(frozen=True, slots=True)
class Enrolment:
    outcome: Literal["created", "updated", "unchanged", "refused"]
    person: Person | None
    photos: Sequence[PhotoResult] = ()
    reason: str | None = None  # for a refusal
    strays: Sequence[str] = ()  # photos so unlike the person's first that they may show somebody else
