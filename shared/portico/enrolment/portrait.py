"""The main face of a photo, and the small picture of it that is stored."""

import io

import cv2
import numpy as np
from PIL import Image

from portico.enrolment.photos import decode_photo
from portico.errors import InputError
from portico.vision.face import EYE_DISTANCE, Face, Location, Picture, cut_face
from portico.vision.finder import Finder

_CLEAR_LEAD = 1.2  # faces side by side at one distance differ in width by up to a sixth
_MIN_WIDTH = 20  # pixels; the cascade's smallest face
_MARGIN = 0.9  # of the face's height, to each side of its centre: the whole head, and no bystander's
_KEPT_EYE_DISTANCE = 2 * EYE_DISTANCE  # twice what either engine looks at


def main_face(photo: Picture, finder: Finder, *, must_be_clear: bool = False) -> Location:
    """The face that size and nearness to the centre pick out."""
    faces = sorted(finder.locate(photo), key=lambda face: -_prominence(face, photo))
    if not faces:
        raise InputError("shows no face")
    if must_be_clear:
        rivals = sum(_prominence(face, photo) * _CLEAR_LEAD > _prominence(faces[0], photo) for face in faces)
        if rivals > 1:
            raise InputError(f"shows {rivals} faces, and neither size nor position says whose it is; crop it")
        if faces[0].box.width < _MIN_WIDTH:
            raise InputError(f"shows no face at least {_MIN_WIDTH} pixels wide")
    return faces[0]


def _prominence(face: Location, photo: Picture) -> float:
    """The face's width, counted in full at the photo's centre and by half at its edge."""
    height, width = photo.shape[:2]
    box = face.box
    off_centre = abs(complex(2 * box.centre.real / width - 1, 2 * box.centre.imag / height - 1))
    return box.width * (1 - min(off_centre, 1) / 2)


def make_portrait(photo: Picture, face: Location) -> bytes:
    """A JPEG of the head. Its only metadata is a comment with the landmarks, for any engine to start from."""
    centre, reach = face.box.centre, _MARGIN * face.box.height
    left, top = max(round(centre.real - reach), 0), max(round(centre.imag - reach), 0)
    head = photo[top : round(centre.imag + reach), left : round(centre.real + reach)]
    landmarks = face.landmarks - complex(left, top)
    if (scale := _KEPT_EYE_DISTANCE / (face.face_to_frame.scale * EYE_DISTANCE)) < 1:
        head = cv2.resize(head, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        landmarks = (landmarks + 0.5 + 0.5j) * scale - 0.5 - 0.5j
    comment = " ".join(f"{point:.2f}" for point in landmarks)
    jpeg = io.BytesIO()
    Image.fromarray(head if head.ndim == 2 else head[..., ::-1]).save(
        jpeg, "JPEG", quality=95, comment=comment
    )
    return jpeg.getvalue()


def face_of(portrait: bytes) -> Face:
    comment = Image.open(io.BytesIO(portrait)).info["comment"].decode()
    return cut_face(decode_photo(portrait), Location(np.array([complex(point) for point in comment.split()])))
