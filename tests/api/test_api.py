import runpy

import numpy as np
import pytest

from portico.api import Portico
from portico.errors import InputError
from portico.samples.clips import Walk, frames
from portico.settings import load_settings
from tests.support.needs import ROOT
from tests.support.photos import scene, write


def test_the_example_names_both_and_stores_nothing(capsys):
    runpy.run_path(str(ROOT / "examples/align_and_identify.py"))
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[-1]) == ("The photo shows Ada", "The walker is Bo")
    assert not load_settings().home.exists()


def test_two_walkers_give_two_tracks_and_only_the_enrolled_one_a_name(tmp_path):
    portico = Portico(engine="sift")
    portico.enrol("Ada", write(tmp_path / "ada.png", 4))
    tracks = portico.align(frames([Walk(4, seconds=1.2), Walk(9, passes="left", start=0.6, seconds=1.2)]))
    assert {portico.identify(track).person_id for track in tracks} == {"Ada", None}
    assert [track.faces[0].image.shape[:2] for track in tracks] == [(112, 112)] * 2


def test_a_face_that_is_there_from_the_first_frame_is_followed_as_it_sways():
    still = np.array(scene((4, 0.5, 0.5, 0.5), size=(241, 201)).convert("L"))
    (track,) = Portico(engine="sift").align(np.roll(still, shift % 3, axis=1) for shift in range(20))
    assert [frame.index for frame in track.frames if frame.aligned] == list(range(20))
    left = [frame.location.landmarks[0].real - frame.index % 3 for frame in track.frames]
    assert np.ptp(left) < 1


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        ("gone.jpg", "gone.jpg cannot be read"),
        (np.zeros((9, 9)), "uint8"),
        (np.zeros((99, 99), np.uint8), "no face"),
    ],
)
def test_a_bad_photo_says_why(photo, cause):
    with pytest.raises(InputError, match=cause):
        Portico(engine="sift").enrol("Ada", photo)
