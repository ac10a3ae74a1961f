from itertools import chain

import numpy as np
import pytest

from benchmarks.papers.published_alignment import (
    align_frame,
    align_sequence,
    candidate_matches,
    keep_exemplars,
)
from benchmarks.papers.published_sift import published_features
from portico.training import anchors as learning
from portico.vision.anchors.features import find_features
from portico.vision.anchors.joint import align_jointly
from portico.vision.anchors.model import FaceModel
from portico.vision.anchors.voting import match_anchors, propose
from portico.vision.face import LANDMARKS, Location, warp
from portico.vision.geometry import Box, Similarity
from tests.support.reference_faces import between_eyes, walks_in

pytestmark = pytest.mark.slow

SIDE = 200
# Where the point between the eyes lies in a frame.
PLACES = {"whole": 100 + 80j, "side": 192 + 80j, "upper": 100 + 175j, "lower": 100 - 5j}


def shown(sample, place, scale=1.5):
    """A frame with the face at this place, and the truth."""
    photo, location = sample
    face_to_frame = Similarity(scale, place - scale * LANDMARKS[:2].mean())
    frame = warp(photo, location.face_to_frame.inverse().then(face_to_frame), SIDE)
    return frame, Location(face_to_frame(LANDMARKS))


def miss(found, truth):
    """In eye distances."""
    return np.abs(found.landmarks - truth.landmarks).mean() / truth.unit if found else np.inf


def features_of(frame):
    return find_features(frame, face_width=110)


@pytest.mark.parametrize("place", PLACES)
def test_a_face_is_proposed_whichever_part_is_in_the_picture(located_samples, place):
    misses = []
    for person in located_samples:
        frame, truth = shown(person[0], PLACES[place])
        misses.append(
            min((miss(found, truth) for found in propose(features_of(frame), FaceModel.shipped())), default=9)
        )
    assert np.mean(np.less(misses, 0.45)) >= 0.9


@pytest.mark.parametrize("cut", ["side", "upper", "lower"])
def test_cut_faces_of_people_never_trained_on_are_proposed(cut):
    misses = [
        miss(
            next(iter(propose(find_features(frame, face_width=130), FaceModel.shipped())), None),
            between_eyes(eyes),
        )
        for walk in walks_in(f"studio/{cut}", 10)
        for frame, eyes in zip(walk.frames[::6], walk.eyes[::6], strict=True)
    ]
    assert np.mean(np.less(misses, 0.5)) >= 0.85


def test_features_in_a_box_are_in_the_pixels_of_the_picture(located_samples):
    frame, truth = shown(located_samples[0][0], PLACES["whole"])
    picture = np.pad(frame, ((300, 0), (500, 0)), mode="edge")
    matches = match_anchors(find_features(picture, Box(500, 300, 400, 400), 110), FaceModel.shipped())
    assert len(matches) >= 5
    assert (
        np.median(np.abs(truth.face_to_frame(matches.anchors) + 500 + 300j - matches.points))
        < 0.2 * truth.unit
    )


@pytest.mark.parametrize(
    "box", [None, Box(0, 0, 1, 1), Box(0, 0, 200, 2), Box(-50, -50, 20, 20), Box(500, 0, 9, 9)]
)
def test_a_blank_picture_or_an_empty_box_shows_no_face(box):
    features = find_features(np.full((SIDE, SIDE), 90, np.uint8), box)
    assert propose(features, FaceModel.shipped()) == []
    assert align_jointly([features, features], FaceModel.shipped()) == [None, None]


def test_a_walk_is_aligned_jointly_and_a_frame_without_the_face_is_dropped(located_samples):
    frames, truths = zip(
        *(shown(located_samples[1][0], 100 + 22 * step + 80j, 1.3 + step / 12) for step in range(5)),
        strict=True,
    )
    noise = np.random.default_rng(0).integers(0, 255, (SIDE, SIDE), np.uint8)
    *found, stray = align_jointly([features_of(frame) for frame in (*frames, noise)], FaceModel.shipped())
    assert max(map(miss, found, truths)) < 0.2
    assert stray is None


def test_keypoints_with_few_neighbours_are_dispersive():
    places = np.array([[10, 10], [11, 10], [10, 12], [50, 50], [51, 50]])
    assert list(learning.dispersive(places, neighbours=2)) == [False, False, False, True, True]


def published_misses(model, photo):
    """Over a short walk: each frame aligned alone, and all aligned together."""
    pictures, truths = zip(
        *(shown(photo, 90 + 8 * step + 80j, 1 + step / 10) for step in range(4)), strict=True
    )
    frames = [published_features(picture) for picture in pictures]
    candidates = [candidate_matches(frame, model) for frame in frames]
    return [
        list(map(miss, [each and Location(each.inverse()(LANDMARKS)) for each in transforms], truths))
        for transforms in (map(align_frame, candidates), align_sequence(frames, candidates))
    ]


@pytest.mark.parametrize("criterion", ["NN", "PCA"])
def test_the_published_method_learns_from_some_people_and_aligns_others(
    sample_faces, located_samples, criterion
):
    """Each quarter of the people is left out in turn, since one model's share varies by 0.1 with rounding."""
    people = [[published_features(face.image) for face in faces] for faces in sample_faces]
    misses = []
    for quarter in range(4):
        features = [face for person, faces in enumerate(people) if person % 4 != quarter for face in faces]
        clusters = learning.cluster_keypoints(features, learning.Recipe(24, 0.8, 0, 12))
        model = keep_exemplars(clusters) if criterion == "NN" else learning.learn_subspaces(clusters, 12)
        misses += [published_misses(model, photo) for photo in chain(*located_samples[quarter::4])]
    alone, together = np.less(misses, 0.3).mean(axis=(0, 2))
    assert alone >= 0.3
    assert together >= 0.3
