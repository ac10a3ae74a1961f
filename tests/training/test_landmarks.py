"""The landmark network's examples. Its training loop needs PyTorch, which the tests do not install."""

import numpy as np
import pytest

from portico import samples
from portico.engines.yunet import YuNet
from portico.training.landmarks.examples import Examples
from portico.training.landmarks.photos import label
from portico.vision.finding import window
from portico.vision.finding.landmarks import LandmarkNetwork
from portico.vision.runtime import open_session
from tests.support.needs import reference
from tests.support.scenes import scene


@pytest.fixture(scope="module")
def detector():
    return YuNet(reference("models/face_detection_yunet_2023mar.onnx"))


def test_the_shipped_network_agrees_with_fresh_examples(detector):
    photos = [label(scene((person, 240 + 150j, 1))[..., 1].copy(), detector) for person in range(8)]
    examples, session = Examples(photos, seed=1), open_session(LandmarkNetwork.FILE.read_bytes(), "landmarks")
    faces = examples.faces(200)
    on_faces, on_backgrounds = (
        session.run(None, {"windows": inputs})[0] for inputs in (faces.inputs, examples.backgrounds(200))
    )
    misses = np.abs(on_faces[:, window.OFFSETS].copy().view(np.complex64) - faces.offsets)
    assert np.median(misses) < 0.12 < 0.2 < np.median(np.abs(faces.offsets))
    assert (
        np.mean(on_faces[:, window.IS_FACE] > 0) > 0.9 > 0.1 > np.mean(on_backgrounds[:, window.IS_FACE] > 0)
    )
    assert np.mean((on_faces[:, window.COVERED] > 0)[faces.covered > 0.9]) > 0.5


def test_given_eyes_replace_the_detectors(detector):
    photo, eyes = samples.photos()[0, 0], np.array([20 + 50j, 70 + 60j])
    left, right = label(photo, detector, eyes).landmarks[:2]
    assert np.angle(right - left) == pytest.approx(np.angle(eyes[1] - eyes[0]))
