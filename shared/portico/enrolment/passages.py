"""A stored passage's face as an enrolment photo."""

from contextlib import suppress
from functools import cache

import cv2
import numpy as np

from portico.enrolment.applicants import Offer
from portico.enrolment.photos import decode_photo
from portico.errors import InputError, NotFoundError
from portico.store import Store
from portico.store.photos import Origin
from portico.vision.face import EYE_DISTANCE, LANDMARKS, Face, Location
from portico.vision.finding.finder import Finder
from portico.vision.naming.conditions import CLEAR, clarity_of, measure

UNSEEN_GREY = 128  # what a passage's pictures show where the camera saw nothing
_MOST_UNSEEN = 0.08  # a strip of nine pixels along one side, which holds no feature of the face
_finder = cache(Finder.sift)  # both engines judge masks with the same network


def passage_photo(store: Store, passage_id: str) -> Offer:
    """Its best whole face. A part will not do: blanks would make different people look alike."""
    passage = store.history.get(passage_id)
    pictures = [store.history.picture(passage_id, position) for position in range(passage.pictures)]
    if whole := [picture for picture in pictures if _unseen_share(picture) <= _MOST_UNSEEN]:
        return Offer(f"passage {passage_id}", _best(whole), Origin(passage_id, passage.camera))
    fault = "shows only part of the face; enrol from a whole one" if pictures else "has no pictures left"
    raise InputError(f"passage {passage_id} {fault}")


def has_good_face(store: Store, passage_id: str) -> bool:
    """Whether it is worth offering for enrolment. This needs no download."""
    with suppress(InputError, NotFoundError):
        picture = passage_photo(store, passage_id).source
        return isinstance(picture, bytes) and _clarity(picture) >= CLEAR and not _is_masked(picture)
    return False


def _best(pictures: list[bytes]) -> bytes:
    """A shadow can pass for a mask, but it comes and goes along a walk, while a mask stays."""
    masked = [picture for picture in pictures if _is_masked(picture)]
    if 3 * len(masked) >= 2 * len(pictures):
        return masked[0]
    bare = [picture for picture in pictures if picture not in masked]
    return max(bare, key=lambda picture: min(_clarity(picture), CLEAR))  # of clear ones, the first is nearest


def _is_masked(jpeg: bytes) -> bool:
    return _finder().is_masked(decode_photo(jpeg), Location(LANDMARKS))


def _clarity(jpeg: bytes) -> float:
    image = decode_photo(jpeg)
    return clarity_of(measure(Face(image, np.ones(image.shape[:2], bool), 1, EYE_DISTANCE)))


def _unseen_share(jpeg: bytes) -> float:
    """Skin of the same grey is never flat across a patch."""
    off_grey = np.abs(np.atleast_3d(decode_photo(jpeg)).astype(int) - UNSEEN_GREY).max(axis=2)
    flat = cv2.morphologyEx((off_grey <= 2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    return float(flat.mean())
