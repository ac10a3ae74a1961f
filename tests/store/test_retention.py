from datetime import timedelta

import pytest

from portico.settings import load_settings
from portico.store import clock, events, open_store, passages, retention
from portico.store.events import CursorExpiredError
from portico.store.history import Search
from portico.store.values import now
from tests.support.clock import Clock
from tests.support.records import START, enrol, found_in, keys_of, new_passage, walk


@pytest.fixture
def after(any_store, monkeypatch, days_pass):
    """Runs retention so many days from now, and gives the number of pictures of each passage left."""
    monkeypatch.setattr(retention, "BATCH", 1)

    def expire(days):
        days_pass(days)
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


def test_expired_pictures_and_removed_photos_leave_the_files_of_a_quiet_site(store, days_pass):
    ada = enrol(store, "Ada")
    stranger, named = walk(store), walk(store, ada)
    traces = keys_of(store, [ada.photo_id], [stranger])
    assert found_in(load_settings().home, traces) == traces
    store.photos.remove(ada.photo_id, by="test")
    days_pass(2)
    store.expire()
    assert found_in(load_settings().home, traces) == []
    assert store.history.picture(named.id)


class Host:
    """Its clock can be set, and its hours pass at once."""

    def __init__(self, monkeypatch):
        self._running = Clock(monkeypatch, clock)
        self.error = timedelta()
        for module in (retention, events, passages):
            monkeypatch.setattr(module, "now", self.now)

    def now(self):
        return now() + self.error + timedelta(seconds=self._running.elapsed)

    def run(self, hours, *stores):
        for hour in range(hours + 1):
            self._running.sleep(3600 if hour else 0)
            for store in stores:
                store.expire()


@pytest.fixture
def host(monkeypatch):
    return Host(monkeypatch)


def kept(store):
    return (
        len(store.history.page(Search()).items),
        len(store.events.after(None)),
        len(store.audit.page().items),
    )


@pytest.mark.parametrize("at_start", [False, True])
def test_a_clock_that_is_ahead_for_a_while_deletes_nothing_and_is_logged_once(
    any_store, host, caplog, at_start
):
    passage = walk(any_store, enrol(any_store, "Ada"))
    before = kept(any_store)
    if not at_start:
        host.run(0, any_store)
    host.error = timedelta(days=400)
    host.run(2, any_store)
    assert caplog.text.count("400 days later than expected") == 1
    host.error = timedelta()
    host.run(25, any_store)
    assert (kept(any_store), any_store.history.get(passage.id)) == (before, passage)


def test_a_jump_is_believed_after_24_running_hours_however_many_processes_run_or_restart(any_store, host):
    walk(any_store, enrol(any_store, "Ada"))
    host.error = timedelta(days=400)
    with open_store(load_settings()) as other:
        host.run(12, any_store, other)
    host.error += timedelta(hours=20)  # switched off
    with open_store(load_settings()) as restarted:
        host.run(11, restarted)
        assert all(kept(any_store))
        host.run(1, restarted)
    assert kept(any_store) == (0, 0, 0)


def test_a_host_that_starts_in_the_past_each_day_still_expires_what_is_due(store, host):
    named, right = walk(store, enrol(store, "Ada")), timedelta(days=5)
    for _ in range(4):
        host.error = right - timedelta(days=900)
        host.run(1, store)
        host.error = right = right + timedelta(hours=12)  # switched off, and then set by the network
        host.run(11, store)
    assert store.history.get(named.id).pictures == 0


def test_what_was_due_anyway_expires_while_a_jump_is_on_trial(store, host):
    stranger = walk(store)
    host.run(20, store)
    host.error = timedelta(days=400)
    host.run(5, store)
    assert store.history.get(stranger.id).pictures == 0


def test_a_second_jump_neither_rides_on_the_first_one_s_trial_nor_restarts_it(store, host):
    named = walk(store, enrol(store, "Ada"))
    host.error = timedelta(days=10)
    host.run(23, store)
    host.error = timedelta(days=400)
    host.run(2, store)
    assert store.history.get(named.id).pictures == 0


def test_one_host_with_a_wrong_clock_is_never_believed(any_store, host):
    walk(any_store, enrol(any_store, "Ada"))
    with open_store(load_settings()) as wrong:
        for _ in range(4):
            host.error = timedelta(days=400)
            host.run(10, wrong)
            host.error = timedelta()
            host.run(0, any_store)
    assert all(kept(any_store))


def test_a_pause_that_makes_nothing_due_gets_no_warning(store, host, caplog):
    walk(store, enrol(store, "Ada"))
    host.error = timedelta(days=3)
    host.run(1, store)
    assert not caplog.text


def test_an_event_from_a_clock_that_was_behind_takes_no_earlier_one_with_it(any_store, host):
    first = walk(any_store)
    host.error = timedelta(days=-400)
    walk(any_store)
    host.error = timedelta()
    host.run(0, any_store)
    assert any_store.events.after(0)[0].seq == first.seq


def test_a_passage_from_a_clock_that_was_ahead_expires_with_its_neighbours(any_store, host, days_pass):
    host.error = timedelta(days=400)
    walk(any_store)
    host.error = timedelta()
    walk(any_store)
    days_pass(31)
    any_store.expire()
    assert kept(any_store) == (0, 0, 0)
