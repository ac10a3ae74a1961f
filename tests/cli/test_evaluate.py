from pathlib import Path

import cv2
import pytest

from portico.samples.clips import Walk, write_clip
from tests.support.photos import saved, scene, write

pytestmark = pytest.mark.slow


@pytest.fixture
def enrolled(portico, neural):
    portico("enroll", write(Path("Ada.png"), 1), write(Path("Bo.png"), 4))


def counts(outcome):
    return {rate["figure"]: (rate["count"], rate["of"]) for rate in outcome.records}


def test_photos_and_clips_are_counted_by_their_folders_and_plotted(portico, enrolled):
    write(Path("labelled/Ada/right.png"), 1, shot=2)
    write(Path("labelled/Ada/really Bo.png"), 4, shot=2)
    write(Path("labelled/Bo.png"), 4, shot=3)
    write(Path("labelled/visitors/monday/1.png"), 7)
    Path("labelled/Ada/wall.png").write_bytes(saved(scene()))
    Path("labelled/Ada/._walks.mp4").write_bytes(b"clutter")
    write_clip(Path("labelled/Ada/walks.MP4"), [Walk(1), Walk(1, cut="side")])
    outcome = portico("evaluate", "labelled")
    assert outcome.status == 0
    assert counts(outcome) == {"named": (4, 6), "missed": (1, 6), "wrong": (1, 6), "strangers_named": (0, 1)}
    assert all(rate["low"] <= rate["count"] / rate["of"] <= rate["high"] for rate in outcome.records)
    assert "counted as strangers: visitors" in outcome.err
    assert "A wrong name was given in labelled/Ada/really Bo.png" in outcome.err
    assert cv2.imread("evaluation.png").std() > 0


def test_an_unreadable_file_is_listed_and_stops_nothing(portico, enrolled):
    write(Path("labelled/Ada/right.png"), 1, shot=2)
    for name in ("broken.jpg", "broken.mp4"):
        Path("labelled/Ada", name).write_bytes(b"not what it says")
    outcome = portico("evaluate", "labelled")
    assert (outcome.status, counts(outcome)["named"]) == (1, (1, 1))
    assert sum(line.startswith("portico: ") and "broken" in line for line in outcome.err.splitlines()) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["absent"], 1, "absent is not a folder"),
        (["empty"], 1, "empty holds no photos or clips"),
        (["labelled"], 1, "nobody is enrolled"),
        (["labelled", "--plot", "absent/plot.png"], 2, "--plot takes"),
        (["labelled", "--camera", "side"], 2, "no camera named side"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(portico, sift, arguments, status, cause):
    Path("empty").mkdir()
    write(Path("labelled/Ada.png"), 1)
    outcome = portico("evaluate", *arguments)
    assert (outcome.status, outcome.err.count("\n")) == (status, 1)
    assert cause in outcome.err
