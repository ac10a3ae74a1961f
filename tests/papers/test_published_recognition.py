import numpy as np
import pytest

from benchmarks.papers import published_recognition as published
from portico.training.regions import learn_regions, learn_weights
from portico.vision.regions.keypoints import padded
from portico.vision.sift import Features, unit_length

CENTRES = np.array([30 + 50j, 80 + 50j, 55 + 90j])


def random_features(random, count):
    descriptors = unit_length(random.random((count, 6), np.float32) ** 3)
    return Features(random.uniform(0, 112, 2 * count).view(complex), np.ones(count), descriptors)


def by_the_paper(enrolled, probe, weights):
    """Equations 4 to 7, one feature at a time."""
    local = 0
    for region, weight in enumerate(weights):
        ours, theirs = (
            [
                d
                for point, d in zip(face.points, face.descriptors, strict=True)
                if abs(CENTRES - point).argmin() == region
            ]
            for face in (enrolled, probe)
        )
        local += weight * max((one @ other for one in ours for other in theirs), default=0) / len(weights)
    distances = [sorted(np.linalg.norm(probe.descriptors - one, axis=1)) for one in enrolled.descriptors]
    return local * sum(first < 0.8 * second for first, second, *_ in distances) / max(len(enrolled), 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_whole_gallery_at_once_scores_as_the_equations_do(seed):
    random, weights = np.random.default_rng(seed), np.array([1.5, 1, 0.5])
    probe, *faces = (random_features(random, count) for count in (20, 30, 0, 2, 11))
    gallery = padded([face.points for face in faces], [face.descriptors for face in faces])
    expected = [by_the_paper(face, probe, weights) for face in faces]
    assert published.similarity(gallery, probe, CENTRES, weights) == pytest.approx(expected, abs=1e-5)


def test_regions_form_where_keypoints_gather():
    places = np.array([30 + 50j, 80 + 50j, 55 + 70j, 40 + 90j, 70 + 90j])
    points = np.repeat(places, 50) + np.random.default_rng(0).normal(0, 2, 500).view(complex)
    assert np.abs(learn_regions(points)[:, None] - places).min(axis=0).max() < 1


def test_a_region_weighs_as_much_as_it_recognises_alone():
    always, half = np.eye(4), np.eye(4)[[0, 1, 0, 1]]
    assert learn_weights(np.stack([always, half], axis=-1), np.arange(4)) == pytest.approx([4 / 3, 2 / 3])
