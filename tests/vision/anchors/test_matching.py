import cmath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.papers.published_alignment import displacement, shape_constraint
from portico.vision.anchors.matching import (
    Matches,
    loose_shape_constraint,
    one_to_one,
    ransac,
    ratio_test,
    solve,
)
from portico.vision.face import LANDMARKS
from portico.vision.geometry import Similarity

SUREST_FIRST = np.linspace(0.1, 0.8, 5)


def test_a_keypoint_about_as_near_to_two_anchors_is_dropped():
    distances = np.array([[1, 0.84, 2], [0.86, 2, 1]])
    matches = ratio_test(np.array([10j, 20j]), LANDMARKS[:3], distances)
    assert (list(matches.points), list(matches.anchors)) == ([10j], [LANDMARKS[1]])


def test_an_anchor_keeps_only_its_surest_keypoint():
    matches = Matches(np.array([1j, 2j, 3j]), LANDMARKS[[0, 0, 1]], np.array([0.7, 0.5, 0.6]))
    assert list(one_to_one(matches).points) == [2j, 3j]


@pytest.mark.parametrize("constraint", [shape_constraint, loose_shape_constraint])
def test_the_shape_constraint_drops_a_mouth_corner_above_the_eyes(constraint):
    points = 2 * LANDMARKS
    points[3] = 80 + 10j
    assert list(constraint(Matches(points, LANDMARKS, SUREST_FIRST)).anchors) == list(LANDMARKS[[0, 1, 2, 4]])


def test_only_the_loose_constraint_bears_a_tilt_across_a_bin_edge():
    matches = Matches(LANDMARKS * cmath.rect(1, 0.1), LANDMARKS, SUREST_FIRST)
    assert len(shape_constraint(matches)) < len(loose_shape_constraint(matches)) == 5


def test_only_the_loose_constraint_bears_a_wrong_surest_match():
    matches = Matches(np.array([200 + 200j, *LANDMARKS[1:]]), LANDMARKS, SUREST_FIRST)
    assert (len(shape_constraint(matches)), len(loose_shape_constraint(matches))) == (1, 4)


def test_matches_at_only_two_places_give_no_transform():
    assert solve(Matches(LANDMARKS[[0, 0, 1]], LANDMARKS[:3], SUREST_FIRST[:3])) is None


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(0.3, 3), st.floats(-3, 3), st.complex_numbers(max_magnitude=300), st.integers(0, 1000))
def test_ransac_finds_the_transform_though_most_matches_are_wrong(scale, angle, shift, seed):
    truth = Similarity(cmath.rect(scale, angle), shift)
    points, others = np.random.default_rng(seed).uniform(0, 200, (2, 60)).view(complex)
    matches = Matches(points, truth(np.concatenate([points[:12], others[12:]])), np.zeros(30))
    assert displacement(matches[np.arange(12)], solve(ransac(matches, 1))) < 0.5


def test_displacement_is_the_root_mean_square():
    matches = Matches(np.array([0j, 10]), np.array([1j, 10 + 7j]), np.zeros(2))
    assert displacement(matches, Similarity()) == pytest.approx(5)
