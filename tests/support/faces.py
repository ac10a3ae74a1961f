"""Sample faces as a camera or a poor photo gives them."""

import cv2

from portico import samples
from portico.enrolment.portrait import as_jpeg, main_face
from portico.vision.face import cut_face


def aligned(engine, person, shot=0, blur=0):
    """A JPEG, like a passage's picture."""
    photo = samples.photos()[person, shot]
    image = cut_face(photo, main_face(photo, engine.finder)).image
    return as_jpeg(cv2.GaussianBlur(image, (0, 0), blur) if blur else image)


def blurred(person):
    return cv2.GaussianBlur(samples.photos()[person, 0], (0, 0), 4)
