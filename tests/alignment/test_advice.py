"""The rules, and what a running alignment worker makes of a camera's pictures with them."""

from functools import cache

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from portico.alignment.advice import surveyor
from portico.alignment.advice.adviser import Adviser
from portico.alignment.advice.flaws import Survey, SurveyedWalk, advise
from portico.alignment.advice.straightening import Tryout
from portico.bus.advice import read_advice
from portico.capture.raw import RawFrame
from portico.capture.stage import CaptureStage, watch_of
from portico.samples import clips
from portico.settings.cameras import Camera
from portico.vision.face import as_grey
from tests.support.videos import room, video_frame


def flaws(fps=15, width=100, seconds=2, poor=False, shown=1, named=False):
    return list(advise(Survey(fps, [SurveyedWalk(width, seconds, poor, shown, named)]), min_face=40))


@pytest.mark.parametrize(
    ("flaw", "kinds"),
    [
        ({}, []),
        ({"fps": 3}, ["slow"]),
        ({"fps": 4.9}, []),
        ({"poor": True}, ["poor"]),
        ({"width": 30}, ["unseen", "small"]),
        ({"width": 50}, ["small"]),
        ({"width": 50, "named": True}, []),
        ({"seconds": 0.3}, ["brief"]),
        ({"seconds": 0.3, "fps": 2}, ["slow"]),
        ({"seconds": 0.3, "poor": True}, ["poor"]),
        ({"shown": 0.5}, ["cut"]),
    ],
)
def test_each_flaw_of_placing_gets_its_advice(flaw, kinds):
    assert flaws(**flaw) == kinds


@pytest.fixture
def watch(bus, neural):
    """Runs pictures through capture and one adviser, with no tracks. Gives the advice that is published."""
    adviser = Adviser(bus, "door", neural)

    def run(pictures, rate=clips.FPS, **settings):
        camera = Camera(**settings)
        capture = CaptureStage("door", camera, watch_of(camera), "file")
        for index, picture in enumerate(pictures):
            raw = RawFrame(
                index, index / rate, 0, lambda p=picture: video_frame(p).reformat(format="yuv420p")
            )
            if message := capture.process(raw):
                adviser.note(message, [], ())
        adviser.note(capture.end(0), [], ())
        return read_advice(bus, ["door"])[0]

    return run


@cache
def one_walk():
    return [as_grey(picture) for picture in clips.frames([clips.Walk(0)], pause=0.2)]


def walkers(count=3):
    return one_walk() * count


def test_a_well_placed_camera_gets_no_advice(watch, caplog):
    assert watch(walkers(6)) == [] and not caplog.records


def test_sideways_faces_are_logged_once_and_the_advice_goes_when_it_is_followed(watch, caplog):
    (words,) = watch(map(np.rot90, walkers()))
    assert "sideways: add 90 degrees" in words
    assert watch(map(np.rot90, walkers()), rotation=90) == []
    assert caplog.messages == [f"door: {words}"]


def test_squeezed_faces_get_the_aspect_that_mends_them(watch):
    (words,) = watch(cv2.resize(picture, None, fx=0.5, fy=1) for picture in walkers())
    assert 'aspect = "4:3"' in words


def test_faces_that_never_reach_min_face_are_pointed_out(watch):
    assert "narrower than min_face (300 px)" in watch(walkers(6), min_face=300)[0]


def passing_shapes(count, brightness):
    empty = room(160, 120)
    for step in range(count):
        picture = empty.copy()
        picture[30:100, 10 * (step % 12) :][:, :30] = 250
        yield (picture * brightness).astype(np.uint8)


def test_motion_without_faces_is_blamed_on_the_dark_only_in_the_dark(watch):
    assert watch([room(160, 120) // 5] * 200) == []
    assert watch(passing_shapes(100, 1), rate=5) == []
    assert "dark" in watch(passing_shapes(80, 0.2), rate=1)[-1]


def test_a_slow_camera_is_pointed_out_with_no_face_seen(watch):
    assert watch(passing_shapes(20, 1), rate=2) == [
        "Few frames (2 a second): set the camera to 10 a second or more."
    ]


def test_faces_are_judged_only_after_enough_walks(bus, neural, doorway):
    adviser, closed = Adviser(bus, "door", neural), replace(doorway.tracks[0][-1], face_width=50)
    for count in range(1, 11):
        adviser.note(doorway.messages[-1], [closed], ())
        assert ["Faces are small" in words for words in read_advice(bus, ["door"])[0]] == [True] * (
            count == 10
        )


def test_tryouts_grow_rare(watch, monkeypatch):
    times = []
    monkeypatch.setattr(
        surveyor, "try_straightening", lambda _, view: times.append(view.at) or Tryout(100, None)
    )
    watch(passing_shapes(180, 1), rate=1)
    assert 5 < len(times) < 15 and times[-1] - times[-2] >= 29


def test_a_fault_in_the_survey_is_logged_once_and_stops_nothing(watch, monkeypatch, caplog):
    monkeypatch.setattr(surveyor, "try_straightening", lambda *_: 1 / 0)
    watch(passing_shapes(100, 1))
    assert caplog.messages == ["door will get no more advice"]
