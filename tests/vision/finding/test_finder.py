import cv2
import numpy as np
import pytest

from portico.samples.doorway import hall
from portico.vision.face import Location, as_grey
from portico.vision.geometry import Similarity
from portico.vision.view import View
from tests.support.scenes import scene

EYES = 240 + 150j
CUTS = {"left": np.s_[:, :244], "right": np.s_[:, 236:], "upper": np.s_[:172], "lower": np.s_[160:]}


def located(engine, person):
    frame = as_grey(scene((person, EYES, 1.5)))
    (location,) = engine.finder.locate(frame)
    return frame, location


def test_an_empty_hall_has_no_face(either_engine):
    assert either_engine.finder.locate(hall()) == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3)])
def test_a_sliver_of_a_picture_has_no_face(either_engine, shape):
    assert either_engine.finder.locate(np.full(shape, 128, np.uint8)) == []


@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_face_is_aligned_as_the_whole_one_is(either_engine, cut):
    errors = []
    for person in range(1, 40, 4):
        frame, whole = located(either_engine, person)
        origin = complex(236 * (cut == "right"), 160 * (cut == "lower"))
        truth = whole.landmarks - origin
        rough = Similarity(1.15, truth.mean() * -0.15 + 0.25 * whole.unit)(truth)
        (detection,) = either_engine.finder.confirm(View.of(frame[CUTS[cut]]), [Location(rough)])
        errors.append(Location(truth).distance(detection.location))
    assert np.mean(errors) < 0.14
    assert max(errors) < 0.3  # the guess is 0.27 off, and hidden landmarks count too


def test_a_guess_outside_the_picture_is_no_face(either_engine):
    frame, whole = located(either_engine, 2)
    assert either_engine.finder.confirm(View.of(frame), [Location(whole.landmarks + 900)]) == []


@pytest.mark.parametrize("person", [2, 7, 21])
def test_a_medical_mask_is_not_taken_for_face(either_engine, person):
    frame, location = located(either_engine, person)
    assert either_engine.finder.face(frame, location).visible.all()
    outline = EYES + location.unit * np.array([-1 + 0.4j, 0.25j, 1 + 0.4j, 0.8 + 1.4j, 1.9j, -0.8 + 1.4j])
    cv2.fillPoly(frame, [outline.view(float).reshape(-1, 2).astype(np.int32)], 205)
    visible = either_engine.finder.face(frame, either_engine.finder.locate(frame)[0]).visible
    assert visible[45:55, 35:77].all()
    assert not visible[85:100, 42:70].any()


def test_a_small_face_is_of_lower_quality(either_engine):
    frames = [scene((7, EYES, scale)) for scale in (0.5, 1.5)]
    small, large = (
        either_engine.finder.face(frame, either_engine.finder.locate(frame)[0]) for frame in frames
    )
    assert small.quality < 0.6 < 0.9 < large.quality
