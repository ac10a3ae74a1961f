from datetime import timedelta

import pytest

from portico.settings import load_settings
from portico.store import retention
from portico.store.events import CursorExpiredError
from portico.store.history import Search
from portico.store.values import now
from tests.support.records import START, enrol, found_in, new_passage, walk


@pytest.fixture
def after(any_store, monkeypatch):
    """Runs retention so many days from now, and gives the number of pictures of each passage left."""
    monkeypatch.setattr(retention, "BATCH", 1)

    def expire(days):
        monkeypatch.setattr(retention, "now", lambda: now() + timedelta(days=days))
        any_store.expire()
        return {passage.id: passage.pictures for passage in any_store.history.page(Search()).items}

    return expire


def test_each_kind_of_record_has_its_own_time(any_store, after):
    ada = enrol(any_store, "Ada")
    named, stranger, misnamed = walk(any_store, ada).id, walk(any_store).id, walk(any_store, ada).id
    any_store.passages.correct(misnamed, None, by="test")
    any_store.cameras.report("door", "down", now())
    any_store.cameras.report("door", "up", now())
    any_store.cameras.report("door", "down", now() + timedelta(seconds=1))
    assert after(0.9) == {named: 2, stranger: 2, misnamed: 2}
    assert after(1.1) == after(6.9) == {named: 2, stranger: 0, misnamed: 0}
    assert after(7.1) == after(29.9) == {named: 0, stranger: 0, misnamed: 0}
    assert len(any_store.events.after(0)) == 5
    assert after(30.1) == {}
    assert any_store.events.after(None) == []
    assert [outage.ended_at for outage in any_store.cameras.outages().items] == [None]
    assert any_store.audit.page().items
    after(366)
    assert any_store.audit.page().items == []
    assert any_store.people.get(ada.id).photo_count == 1


def test_a_hold_keeps_a_passage_and_its_pictures_until_released(any_store, after):
    passage = new_passage()
    any_store.passages.record(passage)
    any_store.passages.hold(passage.id, "case 12", by="test")
    assert after(100) == {passage.id: 2}
    assert not any_store.passages.record(passage)
    any_store.passages.release(passage.id, by="test")
    assert after(100) == {}
    actions = [entry.action for entry in any_store.audit.page(subject=passage.id).items]
    assert actions == ["passage.released", "passage.held"]


def test_a_reader_that_would_miss_events_is_told_and_numbers_are_not_used_again(any_store, after):
    walk(any_store)
    last = walk(any_store).seq
    after(31)
    with pytest.raises(CursorExpiredError):
        any_store.events.after(last - 1)
    walk(any_store)
    assert any_store.events.floor() == last
    assert [event.seq for event in any_store.events.after(last)] == [last + 1]


def test_passages_of_an_old_recording_are_not_lost_at_once(store):
    passage = walk(store, at=START - timedelta(days=3000))
    store.expire()
    assert store.history.get(passage.id) == passage


def test_expired_pictures_and_removed_photos_leave_the_files_of_a_quiet_site(store, monkeypatch):
    stranger, photo_id = new_passage(), enrol(store, "Ada").photo_id
    store.passages.record(stranger)
    traces = [jpeg[-12:] for jpeg in (*stranger.pictures, store.photos.data(photo_id))]
    assert found_in(load_settings().home, traces) == traces
    store.photos.remove(photo_id, by="test")
    monkeypatch.setattr(retention, "now", lambda: now() + timedelta(days=2))
    store.expire()
    assert found_in(load_settings().home, traces) == []
