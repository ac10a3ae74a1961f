import cmath

import numpy as np
import pytest

from portico.vision.face import LANDMARKS, Location, as_grey
from portico.vision.finding.finder import Finder
from portico.vision.finding.landmarks import Window
from portico.vision.geometry import Similarity
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.smoothing import link_by_flow, smooth
from portico.vision.view import View
from tests.support.scenes import scene

STEP = Similarity(cmath.rect(1.03, 0.01), 9 + 2j)


def walk(misses, errors, linked=True):
    """A face that moves by STEP, read with the given misses, in pixels. Also returns the truth."""
    truth = [LANDMARKS]
    for _ in misses[1:]:
        truth.append(STEP(truth[-1]))
    links = [None] + [STEP if linked else None] * len(misses)
    read = zip(truth, misses, errors, links, strict=False)
    return [
        Observation(n, n, Location(true + miss), error, by) for n, (true, miss, error, by) in enumerate(read)
    ], truth


def misses_of(observations, truth):
    return np.abs(np.array([seen.location.landmarks for seen in observations]) - truth).mean(axis=1)


@pytest.mark.parametrize("seed", range(10))
def test_frames_together_err_less_than_alone(seed):
    noise = np.random.default_rng(seed).normal(0, 2, (16, 2)) @ [1, 1j]
    observations, truth = walk(noise, [0.08] * 16)
    assert misses_of(smooth(observations), truth).mean() < 0.7 * misses_of(observations, truth).mean()


def test_sure_frames_place_a_doubtful_one():
    observations, truth = walk([12, 0, 0], [0.3, 0.05, 0.05])
    joint = smooth(observations)
    assert not observations[0].aligned
    assert joint[0].aligned
    assert misses_of(joint, truth).max() < 0.5


def test_one_wrong_frame_is_outvoted():
    observations, truth = walk([0, 0, 0, 20, 0, 0, 0], [0.06] * 7)
    assert misses_of(smooth(observations), truth).max() < 1


def test_doubtful_frames_do_not_vouch_for_each_other():
    assert not any(seen.aligned for seen in smooth(walk([0] * 9, [0.2] * 9)[0]))


def test_frames_that_flow_cannot_link_stand_alone():
    observations, truth = walk([12, 0], [0.3, 0.05], linked=False)
    assert misses_of(smooth(observations), truth) == pytest.approx([12, 0])


def test_flow_follows_a_half_face_and_not_the_wall_behind_it():
    whole = Finder.sift().locate(scene((7, 240 + 150j, 1.4)))[0]
    before, after = (View.of(as_grey(scene((7, eyes, 1.4)))[:, :244]) for eyes in (240 + 150j, 237 + 153j))
    motion = link_by_flow(Window.around(before, whole), Window.around(after, whole))
    assert abs(motion(whole.landmarks[0]) - whole.landmarks[0] - (-3 + 3j)) < 0.7
