import io
import json
from dataclasses import replace
from datetime import timedelta
from zipfile import ZipFile

import pytest

from portico.store.baselines import BaselineKey
from portico.vision.naming.baselines import Baseline, Residual
from tests.support.records import CONDITIONS, MODEL, enrol, new_photo, walk

DOOR, HALL = BaselineKey(MODEL, "door"), BaselineKey(MODEL, "hall")
CLIP = replace(DOOR, recording="file/1")
SEEN = Residual(light=0.5, value=1.25)
ONCE = Baseline().after(SEEN)
TWICE = ONCE.after(SEEN)


@pytest.fixture
def people(any_store):
    """Two of them, against whom the door has seen one impostor."""
    ada, grace = enrol(any_store, "Ada"), enrol(any_store, "Grace")
    any_store.baselines.teach(DOOR, {ada.id: SEEN, grace.id: SEEN})
    return ada, grace


def test_sums_grow_for_one_camera_and_model(any_store, people):
    ada, grace = people
    any_store.baselines.teach(DOOR, {ada.id: SEEN})
    assert any_store.baselines.of(DOOR) == {ada.id: TWICE, grace.id: ONCE}
    assert any_store.baselines.of(HALL) == any_store.baselines.of(BaselineKey("other", "door")) == {}


def test_a_persons_own_walk_fades_their_sums_and_starts_none(any_store, people):
    ada, _ = people
    for view in (DOOR, HALL):
        any_store.baselines.teach(view, {ada.id: None})
    assert 0 < any_store.baselines.of(DOOR)[ada.id].count < ONCE.count
    assert any_store.baselines.of(HALL) == {}


def test_a_recording_starts_from_the_cameras_sums_and_writes_only_its_own_copy(any_store, people):
    ada, grace = people
    for _ in range(2):
        any_store.baselines.teach(CLIP, {ada.id: SEEN})
    assert any_store.baselines.of(CLIP) == {ada.id: TWICE.after(SEEN), grace.id: ONCE}
    for other in (DOOR, replace(DOOR, recording="file/2")):
        assert any_store.baselines.of(other) == {ada.id: ONCE, grace.id: ONCE}


def test_erasure_takes_their_sums_and_a_late_lesson_brings_none_back(any_store, people):
    ada, grace = people
    any_store.baselines.teach(CLIP, {ada.id: SEEN})
    any_store.erase(ada.id, by="test")
    any_store.baselines.teach(DOOR, {ada.id: SEEN, grace.id: SEEN})
    assert any_store.baselines.of(DOOR) == any_store.baselines.of(CLIP) == {grace.id: TWICE}


def test_an_export_holds_their_own_sums_and_conditions(any_store, people):
    ada, _ = people
    any_store.export(ada.id, file := io.BytesIO(), by="test")
    with ZipFile(file) as archive:
        (line,) = map(json.loads, archive.read("baselines.jsonl").splitlines())
        assert archive.read(f"templates/{ada.photo_id}-conditions.float16") == CONDITIONS
    assert (line["person_id"], line["camera"], line["residual"]) == (ada.id, "door", SEEN.value)


def test_a_recordings_copy_expires_in_an_hour_and_the_cameras_with_the_passages(any_store, people, days_pass):
    def left_after(**time):
        days_pass(timedelta(**time) / timedelta(days=1))
        any_store.expire()
        return any_store.baselines.of(CLIP).get(ada.id)

    ada, _ = people
    any_store.baselines.teach(CLIP, {ada.id: SEEN})
    assert left_after(minutes=30) == TWICE
    assert left_after(minutes=61) == left_after(days=29) == ONCE
    assert left_after(days=31) is None


def test_a_change_of_photos_starts_their_sums_afresh(any_store, people):
    ada, grace = people
    any_store.photos.add(ada.id, new_photo(), by="test", templates={})
    assert any_store.baselines.of(DOOR) == {grace.id: ONCE}
    any_store.photos.remove(grace.photo_id, by="test")
    assert any_store.baselines.of(DOOR) == {}


def test_a_correction_forgets_what_that_live_camera_learned_of_the_real_walker(any_store, people):
    ada, grace = people
    any_store.baselines.teach(HALL, {ada.id: SEEN})
    any_store.passages.correct(walk(any_store, source="file").id, grace.id, by="test")
    any_store.passages.correct(walk(any_store, grace).id, None, by="test")
    any_store.passages.correct(walk(any_store).id, ada.id, by="test")
    assert any_store.baselines.of(DOOR) == {grace.id: ONCE}
    assert any_store.baselines.of(HALL) == {ada.id: ONCE}
