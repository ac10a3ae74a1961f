from dataclasses import replace

import numpy as np
import pytest

from portico.vision.naming.conditions import CLEAR, ConditionsModel, clarity_of, measure
from portico.vision.parts import PARTS, cut_to
from tests.support.conditions import aligned, taken

PEOPLE = range(0, 40, 4)


def clarities(part="whole", **camera):
    return np.array([clarity_of(measure(cut_to(taken(person, **camera), part))) for person in PEOPLE])


def light_shared(first, second):
    model = ConditionsModel.shipped()
    ours, theirs = (
        model.profiles(np.array([measure(taken(person + shift, **camera)) for person in PEOPLE]))
        for shift, camera in enumerate([first, second])
    )
    return np.mean([model.shared(profile, theirs).light for profile in ours])


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("camera", [{}, {"level": 60}, {"level": 200}, {"light": 0.9}, {"grain": 3}], ids=str)
def test_a_face_with_its_detail_is_clear_however_bright_it_is_or_much_of_it_shows(camera, part):
    assert clarities(part, **camera).min() > CLEAR


@pytest.mark.parametrize(
    "camera", [{"blur": 4}, {"level": 7}, {"level": 30, "grain": 8}, {"grain": 35}], ids=str
)
def test_blur_grain_and_detail_lost_in_the_dark_are_not_clear(camera):
    assert clarities(**camera).max() < CLEAR


@pytest.mark.parametrize("lamp", [0.9, -0.9, 0.9j, 0.1])
def test_different_people_under_one_lamp_share_their_light_and_not_with_ordinary_photos(lamp):
    lit = {"light": lamp, "background": 0.3}
    assert light_shared(lit, lit) > 0.8
    assert light_shared(lit, {}) < 0.45


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grey", [0, 255])
@pytest.mark.parametrize("seen", [0, 3, 112])
def test_a_blank_or_hardly_seen_face_has_no_clarity_and_a_usable_profile(grey, seen):
    visible = np.broadcast_to(np.arange(112) < seen, (112, 112)).copy()
    measured = measure(replace(aligned(0), image=np.full((112, 112), grey, np.uint8), visible=visible))
    assert clarity_of(measured) < 0.1
    assert np.isfinite(ConditionsModel.shipped().profiles(measured[None])).all()
