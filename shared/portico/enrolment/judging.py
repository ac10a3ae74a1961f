"""One photo's face, described and judged."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from portico.enrolment.photos import decode_photo
from portico.errors import NotFoundError
from portico.store import Store
from portico.store.photos import Photo
from portico.vision.engine import Engine
from portico.vision.face import Face, Location, Picture
from portico.vision.naming.conditions import CLEAR
from portico.vision.naming.evidence import Evidence, gather_evidence
from portico.vision.naming.gallery import Template, template_of

Flaw = Literal["poor_quality", "partly_hidden"]
FLAWS: dict[Flaw, str] = {
    "poor_quality": "is too blurred, dark or grainy to tell people apart; use a sharp picture in good light",
    "partly_hidden": "shows a masked or partly hidden face; use a picture of the whole face",
}

_LEAST_VISIBLE = 0.7  # of the features; a crop from brows to chin keeps more


@dataclass(frozen=True, slots=True)
class JudgedPhoto:
    """One photo's face, both as it is enrolled and as it would walk in."""

    face: Face
    template: Template
    evidence: Evidence
    flaw: Flaw | None

    @classmethod
    def of(cls, picture: Picture, location: Location, engine: Engine, *, from_passage: bool = False) -> Self:
        face = engine.finder.face(picture, location)
        evidence = gather_evidence(engine.describer, [face])
        flaw: Flaw | None = None
        if evidence.clarity < CLEAR:
            flaw = "poor_quality"
        elif evidence.visible < _LEAST_VISIBLE or engine.finder.is_masked(picture, location):
            flaw = "partly_hidden"
        template = template_of(engine.describer, face, evidence.description, from_passage=from_passage)
        return cls(face, template, evidence, flaw)


def stored_picture(store: Store, photo: Photo) -> tuple[Picture, Location]:
    return decode_photo(store.photos.data(photo.id)), Location(np.array(photo.landmarks))


def judge_stored(store: Store, photos: Iterable[Photo], engine: Engine) -> dict[str, JudgedPhoto]:
    """By the photo's id."""
    judged = {}
    for photo in photos:
        with suppress(NotFoundError):  # removed meanwhile
            picture, location = stored_picture(store, photo)
            judged[photo.id] = JudgedPhoto.of(picture, location, engine, from_passage=bool(photo.origin))
    return judged
