from datetime import timedelta
from unittest import mock

import pytest

from portico import samples
from portico.enrolment.applicants import Applicant, Offer
from portico.enrolment.enroller import Enroller
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.identification import identify_photo
from portico.errors import UnavailableError
from portico.settings import load_settings
from portico.store.values import now
from tests.support.photos import saved


def photo(person):
    return saved(samples.photos()[person, 0])


@pytest.fixture
def enrol(store, sift):
    """As another process would."""
    enroller = Enroller(LiveGallery(store, sift, load_settings()), "test")
    return lambda person, **details: (
        enroller.enrol(Applicant(samples.name(person), [Offer("", photo(person))], details=details)).person
    )


def test_a_new_enrolment_is_seen_and_only_that_person_is_loaded(live_gallery, enrol):
    enrol(0)
    gallery = live_gallery.refresh()
    newcomer = enrol(1)
    with mock.patch.object(gallery, "put", wraps=gallery.put) as put:
        assert identify_photo(photo(1), live_gallery).person_id == newcomer.id
        live_gallery.refresh()
    assert [list(call.args[0]) for call in put.call_args_list] == [[newcomer.id]]


def test_the_inactive_the_erased_and_those_without_photos_leave(live_gallery, store, enrol):
    inactive, erased, bare, staying = map(enrol, range(4))
    assert len(live_gallery.refresh()) == 4
    store.people.update(inactive.id, active=False, by="test")
    store.erase(erased.id, by="test")
    store.photos.remove(bare.photo_id, by="test")
    assert len(live_gallery.refresh()) == 1
    assert staying.id in live_gallery.gallery
    store.people.update(inactive.id, active=True, by="test")
    assert inactive.id in live_gallery.refresh()


def test_an_end_date_takes_effect_with_no_change_in_the_database(live_gallery, store, enrol):
    leaving, extended = (enrol(person, active_until=now() + timedelta(hours=1)) for person in range(2))
    assert leaving.id in live_gallery.refresh()
    store.people.update(extended.id, active_until=None, by="test")
    live_gallery.refresh()
    with mock.patch("portico.enrolment.gallery.now", lambda: now() + timedelta(hours=2)):
        assert leaving.id not in live_gallery.refresh()
    assert extended.id in live_gallery.gallery


def test_a_raised_threshold_is_obeyed(live_gallery, store, enrol):
    person = enrol(0)
    store.people.update(person.id, threshold=identify_photo(photo(0), live_gallery).score + 1, by="test")
    assert identify_photo(photo(0), live_gallery).person is None


def test_a_change_is_not_lost_when_the_database_fails_half_way(live_gallery, store, enrol):
    live_gallery.refresh()
    person = enrol(0)
    failing = mock.patch.object(store.gallery, "templates", side_effect=UnavailableError)
    with failing, pytest.raises(UnavailableError):
        live_gallery.refresh()
    assert person.id in live_gallery.refresh()


def test_another_model_rebuilds_templates_from_the_stored_photos(store, enrol, neural):
    before = enrol(0)
    other = LiveGallery(store, neural, load_settings())
    assert identify_photo(photo(0), other).person_id == before.id
    after = enrol(1)
    assert identify_photo(photo(1), other).person_id == after.id
    assert store.people.count() == 2
