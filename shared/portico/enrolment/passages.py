"""A stored passage's face as an enrolment photo."""

import cv2
import numpy as np

from portico.enrolment.applicants import Offer
from portico.enrolment.photos import decode_photo
from portico.errors import InputError
from portico.store import Store

UNSEEN_GREY = 128  # what a passage's pictures show where the camera saw nothing
_MOST_UNSEEN = 0.08  # a strip of nine pixels along one side, which holds no feature of the face


def passage_photo(store: Store, passage_id: str) -> Offer:
    """Its best whole face. A part will not do: blanks would make different people look alike."""
    count = store.history.get(passage_id).pictures
    for position in range(count):
        picture = store.history.picture(passage_id, position)
        if _unseen_share(picture) <= _MOST_UNSEEN:
            return Offer(f"passage {passage_id}", picture, aligned=True)
    fault = "shows only part of the face; enrol from a whole one" if count else "has no pictures left"
    raise InputError(f"passage {passage_id} {fault}")


def _unseen_share(jpeg: bytes) -> float:
    """Skin of the same grey is never flat across a patch."""
    off_grey = np.abs(np.atleast_3d(decode_photo(jpeg)).astype(int) - UNSEEN_GREY).max(axis=2)
    flat = cv2.morphologyEx((off_grey <= 2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    return float(flat.mean())
