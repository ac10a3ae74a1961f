import cmath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portico.vision.face import LANDMARKS, Location, inside, shrink, warp
from portico.vision.geometry import Box, Similarity, merge_overlapping

seeded = settings(derandomize=True, deadline=None, max_examples=60)
points = st.builds(complex, st.floats(-500, 500), st.floats(-500, 500))
transforms = st.builds(Similarity, st.builds(cmath.rect, st.floats(0.2, 5), st.floats(-3, 3)), points)
boxes = st.builds(Box, st.floats(-99, 99), st.floats(-99, 99), st.floats(1, 99), st.floats(1, 99))


def centre_of_light(picture):
    rows, columns = np.indices(picture.shape)
    return ((columns + 1j * rows) * picture).sum() / picture.sum()


def spot_at(point, radius):
    rows, columns = np.indices((601, 803))
    return (255 * np.exp(-((np.abs(columns + 1j * rows - point) / radius) ** 2))).astype(np.uint8)


@seeded
@given(transforms)
def test_fit_recovers_a_transform(transform):
    assert np.allclose(Similarity.fit(LANDMARKS, transform(LANDMARKS)).matrix, transform.matrix)


@seeded
@given(transforms, transforms)
def test_transforms_chain_and_undo(first, second):
    both = first.then(second)
    assert np.allclose(both(LANDMARKS), second(first(LANDMARKS)))
    assert np.allclose(both.inverse()(both(LANDMARKS)), LANDMARKS)


@seeded
@given(transforms)
def test_a_location_follows_its_landmarks(transform):
    resting, moved = Location(LANDMARKS), Location(transform(LANDMARKS))
    assert np.isclose(moved.unit, resting.unit * transform.scale)
    assert np.isclose(moved.box.centre, transform(resting.centre))


@seeded
@given(st.lists(boxes, min_size=1, max_size=4))
def test_the_box_around_boxes_holds_each(some):
    assert all(np.isclose(Box.around(some).shared_area(box), box.area) for box in some)


@seeded
@given(st.floats(0.08, 1))
def test_shrinking_puts_a_point_where_its_transform_says(scale):
    small, to_small = shrink(spot_at(500 + 330j, 40), scale)
    assert abs(centre_of_light(small) - to_small(500 + 330j)) < 0.15


@seeded
@given(st.floats(0.08, 2), st.floats(-1, 1))
def test_warping_puts_a_point_where_its_transform_says(scale, roll):
    factor = cmath.rect(scale, roll)
    crop = warp(spot_at(500 + 330j, 5 / scale), Similarity(factor, 30 + 20j - factor * (500 + 330j)), 64)
    assert abs(centre_of_light(crop) - (30 + 20j)) < 0.15


def test_only_what_lay_in_the_picture_is_visible():
    visible = inside((100, 100), Similarity(1, -70), 64)
    assert visible[:, :30].all()
    assert not visible[:, 30:].any()


@pytest.mark.parametrize("seed", range(20))
def test_merged_boxes_cover_all_and_never_overlap(seed):
    boxes = [
        Box(*sides) for sides in np.random.default_rng(seed).integers(1, [200, 200, 60, 60], (9, 4)).tolist()
    ]
    merged = merge_overlapping(boxes)
    assert all(any(whole.shared_area(box) == box.area for whole in merged) for box in boxes)
    assert all(sum(other.shared_area(box) for other in merged) == box.area for box in merged)
