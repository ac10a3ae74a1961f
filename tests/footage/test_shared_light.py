"""Strangers who share a light or a camera with the enrolled faces, through the real commands."""

import subprocess

import pytest

from tests.support.footage import yardstick
from tests.support.needs import MODELS, program, reference

pytestmark = [pytest.mark.timeout(1200), pytest.mark.parametrize("embedder", MODELS)]


def total(figures, name):
    return sum(each[name] for each in figures.values())


def test_hardly_a_stranger_is_named_under_the_enrolled_photos_own_light(embedder):
    figures = yardstick("alike", embedder, "below", "aside", "lamp")
    assert total(figures, "wrong") <= 4
    assert total(figures, "own_named") >= 0.9 * (total(figures, "own") + total(figures, "refused"))


def test_a_face_enrolled_from_the_door_names_its_owner_and_nobody_else(embedder):
    figures = yardstick("alike", embedder, "portal/day", "portal/dusk", "portal/night")
    assert total(figures, "wrong") == 0
    assert figures["portal/day"]["own_named"] == 3


def test_a_dark_passage_is_refused_or_names_one_walker(embedder, portico, monkeypatch, tmp_path):
    program("ffmpeg")
    subprocess.run(["bash", reference("cases/night_enrolment.sh"), reference("data"), tmp_path], check=True)
    monkeypatch.setenv("PORTICO_MODELS", str(reference(MODELS[embedder])))
    passages = [event for event in portico("run", "night1.mp4").records if event["type"] == "passage"]
    enrolled = [
        number
        for number, passage in enumerate(passages)
        if portico("enroll", "--name", f"Walker {number}", "--passage", passage["id"]).status == 0
    ]
    names = [event["person"] for event in portico("run", "night2.mp4").records if event["type"] == "passage"]
    assert len(passages) >= 12
    assert len(enrolled) <= len(passages) / 2
    assert all(names.count(f"Walker {number}") <= 1 for number in enrolled)
