import unicodedata

import pytest

from portico.errors import ConflictError, InputError, NotFoundError
from portico.store.paging import every
from tests.support.records import enrol, new_photo, walk

AWKWARD = ["<b>x</b>", "=1+1", "a/b#+", "../x", "José 김", "'; DROP TABLE people; --", "100%_"]


def test_names_stay_text_and_come_in_pages_without_gaps(any_store):
    for name in AWKWARD * 2:
        any_store.people.create(name, by="test")
    everyone = list(every(lambda cursor: any_store.people.page(cursor=cursor, limit=3)))
    assert [person.name for person in everyone] == sorted(AWKWARD * 2, key=str.casefold)
    assert len({person.id for person in everyone}) == len(everyone)
    for search, name in [("JOSÉ", "José 김"), ("%_", "100%_")]:
        assert [person.name for person in any_store.people.page(search=search).items] == [name, name]


def test_a_name_is_the_same_however_it_is_composed_or_spaced(store):
    person = store.people.create(unicodedata.normalize("NFD", " José \u00a0김\n"), by="test")
    assert person.name == "José 김"
    assert store.people.find(unicodedata.normalize("NFD", "José 김")) == person


@pytest.mark.parametrize("name", ["", "  ", "a\x00b", "\x1b[2J", "Jos\udce9", "x" * 201])
def test_an_unusable_name_is_refused(store, name):
    with pytest.raises(InputError):
        store.people.create(name, by="test")


def test_a_person_is_found_by_id_external_id_or_name(any_store):
    ada = enrol(any_store, "Ada", external_id="00417")
    assert [any_store.people.find(who) for who in (ada.id, "00417", "Ada")] == [ada] * 3
    with pytest.raises(NotFoundError):
        any_store.people.find("417")
    for nonsense in ("a\x00b", "Jos\udce9"):
        with pytest.raises((NotFoundError, InputError)):
            any_store.people.find(nonsense)


def test_an_ambiguous_name_lists_its_matches(store):
    first, second = enrol(store, "Ada"), enrol(store, "Grace", external_id="Ada")
    with pytest.raises(ConflictError) as failure:
        store.people.find("Ada")
    assert first.id in str(failure.value)
    assert second.id in str(failure.value)


def test_an_external_id_belongs_to_one_person(store):
    enrol(store, "Ada", external_id="1")
    with pytest.raises(ConflictError):
        enrol(store, "Grace", external_id="1")
    with pytest.raises(ConflictError):
        store.people.update(enrol(store, "Grace").id, by="test", external_id="1")


def test_only_a_real_change_is_announced_and_the_audit_names_only_its_fields(store):
    ada = enrol(store, "Ada", external_id="1")
    head = store.events.head()
    store.people.update(ada.id, by="test", name="Ada", external_id="1")
    assert store.events.head() == head
    store.people.update(ada.id, by="token:7", name="Ada King", external_id="1", active=False)
    assert [event.type for event in store.events.after(head)] == ["person.updated"]
    entry = store.audit.page(subject=ada.id).items[0]
    assert (entry.actor, entry.action, entry.detail) == ("token:7", "person.changed", "active, name")


def test_a_photo_is_added_once_and_comes_back_as_given(any_store):
    ada, photo = any_store.people.create("Ada", by="test"), new_photo()
    added = any_store.photos.add(ada.id, photo, by="test", templates={})
    assert any_store.photos.add(ada.id, photo, by="test", templates={}) is None
    assert any_store.photos.data(added.id) == photo.data
    assert any_store.photos.face_jpeg(added.id) == photo.face_jpeg
    assert [list(kept.landmarks) for kept in any_store.photos.of(ada.id)] == [photo.landmarks]


def test_a_person_shows_their_photos_and_when_they_were_last_seen(any_store):
    ada = enrol(any_store, "Ada")
    enrol(any_store, "Grace")
    passage = walk(any_store, ada)
    ada = any_store.people.get(ada.id)
    assert (ada.photo_count, ada.last_seen) == (1, passage.started_at)
    assert ada.photo_id == any_store.photos.of(ada.id)[0].id
