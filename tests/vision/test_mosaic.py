import numpy as np

from portico.vision.face import Face
from portico.vision.mosaic import mosaic

COLUMNS = np.indices((112, 112))[1]
PICTURE = np.random.default_rng(0).integers(20, 100, (112, 112), np.uint8)


def face(visible, brightness=1, quality=1):
    return Face(np.where(visible, PICTURE * brightness, 255).astype(np.uint8), visible, quality, 35)


def test_two_sides_in_different_light_make_one_whole_face():
    whole = mosaic([face(COLUMNS >= 50, brightness=2), face(COLUMNS < 70)])
    assert whole.visible.all()
    assert np.array_equal(whole.image, PICTURE)


def test_a_poor_face_does_not_pass_for_the_missing_half_of_a_good_one():
    fused = mosaic([face(COLUMNS < 60), face(COLUMNS >= 0, quality=0.3)])
    assert np.array_equal(fused.visible, COLUMNS < 60)
