"""The main face of a photo, and the small picture of it that is stored."""

import math

import cv2

from portico.errors import InputError
from portico.vision.engine import Engine
from portico.vision.face import EYE_DISTANCE, Location, Picture, shrink
from portico.vision.finding.finder import Finder
from portico.vision.geometry import Box, Points
from portico.vision.naming.evidence import Evidence, gather_evidence

_BYSTANDER = 0.6  # a face under this share of the largest is in the background, wherever it is
_OFF_CENTRE_COST = 1.3  # at the edge; it picked the subject in each of 156 news photos with several faces
_CLEAR_LEAD = 1.2  # faces side by side at one distance differ in width by up to a sixth
_MIN_WIDTH = 20  # pixels; the cascade's smallest face
_MARGIN = 0.9  # of the face's height, to each side of its centre: the whole head, and no bystander's
_KEPT_EYE_DISTANCE = 2 * EYE_DISTANCE  # twice what either engine looks at


def main_face(photo: Picture, finder: Finder, *, must_be_clear: bool = False) -> Location:
    """The face that size and nearness to the centre pick out."""
    if not (faces := finder.locate(photo)):
        raise InputError("shows no face")
    largest = max(_size(face, photo) for face in faces)
    faces = [face for face in faces if _size(face, photo) >= _BYSTANDER * largest]
    main = max(faces, key=lambda face: _prominence(face, photo))
    if must_be_clear:
        rivals = sum(_prominence(face, photo) * _CLEAR_LEAD > _prominence(main, photo) for face in faces)
        if rivals > 1:
            raise InputError(f"shows {rivals} faces, and neither size nor position says whose it is; crop it")
        if main.box.width < _MIN_WIDTH:
            raise InputError(f"shows no face at least {_MIN_WIDTH} pixels wide")
    return main


def photo_evidence(photo: Picture, engine: Engine) -> list[Evidence]:
    """What a gallery decides on: the main face, described, or nothing if there is none."""
    try:
        face = engine.finder.face(photo, main_face(photo, engine.finder))
    except InputError:
        return []
    return [gather_evidence(engine.describer, [face])]


def _size(face: Location, photo: Picture) -> float:
    """Of the part within the photo, in pixels."""
    return math.sqrt(face.box.shared_area(Box(0, 0, photo.shape[1], photo.shape[0])))


def _prominence(face: Location, photo: Picture) -> float:
    centre = face.box.centre
    off_centre = math.hypot(2 * centre.real / photo.shape[1] - 1, 2 * centre.imag / photo.shape[0] - 1)
    return _size(face, photo) / (1 + _OFF_CENTRE_COST * off_centre)


def make_portrait(photo: Picture, face: Location) -> tuple[bytes, Points]:
    """A JPEG of the head alone, with no metadata, and where the landmarks lie in it."""
    centre, reach = face.box.centre, _MARGIN * face.box.height
    left, top = max(round(centre.real - reach), 0), max(round(centre.imag - reach), 0)
    head = photo[top : round(centre.imag + reach), left : round(centre.real + reach)]
    landmarks = face.landmarks - complex(left, top)
    if (scale := _KEPT_EYE_DISTANCE / face.unit) < 1:
        head, to_small = shrink(head, scale)
        landmarks = to_small(landmarks)
    return as_jpeg(head), landmarks


def as_jpeg(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 95))[1].tobytes()
