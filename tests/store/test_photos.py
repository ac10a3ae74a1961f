import io
import json
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from portico.store import tables
from portico.store.photos import Origin
from tests.support.records import MODEL, add_face, enrol, new_photo, walk


def test_a_photo_remembers_its_passage_even_once_that_has_expired(any_store, days_pass):
    ada = enrol(any_store, "Ada")
    face = add_face(any_store, passage := walk(any_store, ada))
    days_pass(31)
    any_store.expire()
    origins = {photo.id: photo.origin for photo in any_store.photos.of(ada.id)}
    assert origins == {ada.photo_id: None, face.id: Origin(passage.id, "door")}
    from_passage = {one.photo_id: one.from_passage for one in any_store.gallery.templates(MODEL)}
    assert from_passage == {ada.photo_id: False, face.id: True}


def test_a_passages_face_is_the_portrait_only_until_there_is_a_photo(any_store):
    ada = any_store.people.create("Ada", by="test")
    face = add_face(any_store, walk(any_store, ada))
    assert any_store.people.get(ada.id).photo_id == face.id
    portrait = any_store.photos.add(ada.id, new_photo(), by="test", templates={})
    add_face(any_store, walk(any_store, ada))
    assert any_store.people.get(ada.id).photo_id == portrait.id


@pytest.mark.parametrize("to_somebody", [True, False])
def test_correcting_a_passage_removes_the_photo_that_was_made_from_it(any_store, to_somebody):
    ada, grace = enrol(any_store, "Ada"), enrol(any_store, "Grace")
    wrong, right = walk(any_store, ada), walk(any_store, ada)
    _, kept = add_face(any_store, wrong), add_face(any_store, right)
    any_store.passages.correct(right.id, ada.id, by="test")
    any_store.passages.correct(wrong.id, grace.id if to_somebody else None, by="test")
    assert {photo.id for photo in any_store.photos.of(ada.id)} == {ada.photo_id, kept.id}


def test_origins_and_conditions_are_exported_and_erased_with_their_person(any_store):
    ada = any_store.people.create("Ada", by="test")
    add_face(any_store, passage := walk(any_store, ada))
    any_store.export(ada.id, file := io.BytesIO(), by="test")
    with ZipFile(file) as archive:
        assert json.loads(archive.read("photos.jsonl"))["origin"] == {
            "passage_id": passage.id,
            "camera": "door",
        }
    any_store.erase(ada.id, by="test")
    with any_store.database.reading() as connection:
        assert [connection.execute(select(one)).all() for one in (tables.origins, tables.conditions)] == [
            [],
            [],
        ]
