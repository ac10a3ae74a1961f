import cv2
import numpy as np
import pytest

from portico import samples
from portico.vision.face import LANDMARKS, Face, warp
from portico.vision.fusion import congeal, mosaic
from portico.vision.geometry import Similarity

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


def sample_face(person, move=None, noise=0, seed=0):
    image = cv2.resize(samples.photos()[person, 0], (112, 112))
    image = warp(image, move or Similarity(), 112) + np.random.default_rng(seed).normal(0, noise, (112, 112))
    return Face(image.clip(0, 255).astype(np.uint8), COLUMNS >= 0, 1, 35)


@pytest.mark.parametrize("seed", range(4))
def test_grainy_frames_that_lie_apart_are_moved_onto_each_other(seed):
    random = np.random.default_rng(seed)
    factors = 1 + random.normal(0, 0.02, (12, 2)).view(complex)[:, 0]
    shifts = random.normal(0, 2, (12, 2)).view(complex)[:, 0]
    slips = [Similarity(a, (56 + 66j) * (1 - a) + b) for a, b in zip(factors, shifts, strict=True)]
    moves = congeal([sample_face(seed, slip, 25, place) for place, slip in enumerate(slips)])

    def scatter(transforms):
        return np.std([each(LANDMARKS) for each in transforms], axis=0).mean()

    assert scatter(slips) > 2
    assert scatter(slip.then(moves[place]) for place, slip in enumerate(slips)) < 0.6


def test_a_frame_of_somebody_else_is_left_out():
    faces = [sample_face(7 if place == 3 else 0, noise=10, seed=place) for place in range(8)]
    assert list(congeal(faces)) == [0, 1, 2, 4, 5, 6, 7]


def test_faces_with_nothing_in_common_are_left_where_they_are():
    moves = congeal([face(COLUMNS < 40), face(COLUMNS > 70)])
    assert [move(LANDMARKS) for move in moves.values()] == [pytest.approx(LANDMARKS, abs=0.01)] * 2
