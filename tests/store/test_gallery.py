from datetime import timedelta

from portico.store import gallery
from portico.store.values import now
from tests.support.records import CONDITIONS, MODEL, enrol


def test_the_feed_names_just_the_people_who_changed(any_store):
    _, edited, bereft, erased = (enrol(any_store, name) for name in "ABCD")
    revision = any_store.gallery.revision()
    any_store.people.update(edited.id, by="test", threshold=7)
    any_store.photos.remove(bereft.photo_id, by="test")
    any_store.erase(erased.id, by="test")
    new = enrol(any_store, "E")
    changes = any_store.gallery.changes(revision)
    assert set(changes.person_ids) == {edited.id, bereft.id, erased.id, new.id}
    reloaded = any_store.gallery.templates(MODEL, changes.person_ids)
    assert {template.person_id for template in reloaded} == {edited.id, new.id}
    assert any_store.gallery.members([edited.id])[0].threshold == 7
    assert any_store.gallery.changes(changes.revision).person_ids == []


def test_inactive_people_and_those_past_their_end_date_are_not_loaded(any_store, monkeypatch):
    monkeypatch.setattr(gallery, "BATCH", 2)
    day = timedelta(days=1)
    out = [enrol(any_store, "A", active=False), enrol(any_store, "B", active_until=now() - day)]
    kept = [enrol(any_store, "C"), enrol(any_store, "D"), enrol(any_store, "E", active_until=now() + day)]
    for asked in (None, [person.id for person in out + kept]):
        for loaded in (any_store.gallery.members(asked), any_store.gallery.templates(MODEL, asked)):
            assert sorted(row.person_id for row in loaded) == sorted(person.id for person in kept)
        for loaded in (any_store.everybody.members(asked), any_store.everybody.templates(MODEL, asked)):
            assert sorted(row.person_id for row in loaded) == sorted(person.id for person in out + kept)


def test_rebuilding_for_a_new_model_survives_a_second_worker_and_an_erasure(any_store):
    ada, grace = enrol(any_store, "Ada"), enrol(any_store, "Grace")
    assert any_store.gallery.undescribed(MODEL) == []
    rebuilt = dict.fromkeys(any_store.gallery.undescribed("other"), b"new")
    any_store.erase(grace.id, by="test")
    any_store.gallery.put_templates("other", rebuilt)
    any_store.gallery.put_templates("other", rebuilt)
    assert list(any_store.gallery.templates("other")) == [(ada.id, ada.photo_id, b"new", CONDITIONS, False)]
    assert [template.data != b"new" for template in any_store.gallery.templates(MODEL)] == [True]


def test_a_calibration_belongs_to_one_model_and_moves_the_revision(any_store):
    any_store.gallery.put_calibration(MODEL, b"first")
    revision = any_store.gallery.revision()
    any_store.gallery.put_calibration(MODEL, b"second")
    assert any_store.gallery.changes(revision).revision > revision
    assert (any_store.gallery.calibration(MODEL), any_store.gallery.calibration("other")) == (b"second", None)
