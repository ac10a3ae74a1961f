import io

import numpy as np
import pytest
from PIL import Image

from portico.enrolment.photos import decode_photo
from portico.enrolment.portrait import main_face, make_portrait
from portico.errors import InputError
from portico.vision.face import Location, cut_face
from tests.support.photos import saved, scene

PHOTOS = {
    "tight crop": ((92, 112), [(0, 0.5, 0.5, 1)]),
    "selfie that the face fills": ((2400, 3000), [(0, 0.5, 0.5, 1.1)]),
    "passport on a scanned page, with its ghost image": (
        (1240, 1754),
        [(0, 0.2, 0.2, 0.12), (0, 0.6, 0.25, 0.06)],
    ),
    "small bystander in the centre": ((640, 480), [(0, 0.2, 0.5, 0.6), (4, 0.55, 0.5, 0.25)]),
    "middle of three": ((640, 480), [(0, 0.5, 0.5, 0.4), (4, 0.17, 0.5, 0.4), (5, 0.83, 0.5, 0.4)]),
}


@pytest.mark.parametrize("kind", PHOTOS)
def test_size_and_position_pick_the_subject(either_engine, kind):
    size, faces = PHOTOS[kind]
    photo = decode_photo(saved(scene(*faces, size=size), "JPEG"))
    _, x, y, tall = faces[0]
    height, width = photo.shape[:2]
    box = main_face(photo, either_engine.finder, must_be_clear=True).box
    assert abs(box.centre - complex(x * width, y * height)) < 0.2 * tall * height
    assert 0.7 < box.height / (tall * height) < 1.3


def test_two_equal_faces_are_refused_for_enrolment_only(sift):
    photo = decode_photo(saved(scene((0, 0.3, 0.5, 0.4), (0, 0.7, 0.5, 0.4))))
    assert main_face(photo, sift.finder)
    with pytest.raises(InputError, match="2 faces"):
        main_face(photo, sift.finder, must_be_clear=True)


def test_the_stored_portrait_is_small_has_no_metadata_and_gives_the_same_face(sift):
    exif = Image.Exif()
    exif[0x010F] = "a telling phone"
    photo = decode_photo(saved(scene((0, 0.4, 0.5, 0.5), size=(1600, 1200)), "JPEG", exif=exif))
    location = main_face(photo, sift.finder)
    portrait, landmarks = make_portrait(photo, location)
    stored = Image.open(io.BytesIO(portrait))
    assert max(stored.size) < 400
    assert not stored.getexif()
    assert (
        np.abs(
            cut_face(decode_photo(portrait), Location(landmarks)).image.astype(int)
            - cut_face(photo, location).image
        ).mean()
        < 2
    )
