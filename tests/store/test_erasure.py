import random
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from portico.errors import ConflictError, InputError, UnavailableError
from portico.settings import load_settings
from portico.store import database, engines, erasure, open_store, scrubbing, tables
from portico.store.erasure import NOT_SCRUBBED
from portico.store.history import Search
from portico.store.tombstones import ErasedError
from tests.support.records import (
    MODEL,
    START,
    database_folder,
    enrol,
    found_in,
    keys_of,
    new_passage,
    walk,
)


@pytest.fixture
def in_files(any_store, request):
    return lambda traces: found_in(database_folder(any_store, request), traces)


def leave_traces(store):
    """A person with a past, and the bytes that would give them away."""
    person = enrol(store, "Zephyrine Maiden", external_id="badge-00417", consent="signed in Quito")
    named, corrected = walk(store, person, frames=[]), walk(store)
    store.passages.correct(corrected.id, person.id, by="test")
    store.passages.hold(named.id, "Zeph and the bicycle", by="test")
    walk(store, candidates=[(person.id, 0.3)], frames=[])
    with store.database.maintaining() as connection:
        connection.exec_driver_sql(
            "ANALYZE" if store.database.kind == "postgresql" else "PRAGMA wal_checkpoint"
        )
    store.passages.release(named.id, by="test")
    store.people.update(person.id, by="test", name="Zephyrine Married")
    words = [b"Maiden", b"Married", b"zephyrine", b"badge-00417", b"Quito", b"bicycle"]
    return person, [*words, *keys_of(store, [person.photo_id], [named, corrected])]


def test_no_face_reaches_the_files_unencrypted(any_store, in_files):
    ada = enrol(any_store, "Ada")
    any_store.passages.record(passage := new_passage(ada))
    any_store.gallery.put_templates("other", {ada.photo_id: (rebuilt := random.randbytes(64))})
    (template,) = any_store.gallery.templates(MODEL)
    blobs = [any_store.photos.data(ada.photo_id), any_store.photos.face_jpeg(ada.photo_id), *passage.pictures]
    blobs += [template.data, template.conditions, rebuilt]
    assert in_files([ada.id.encode(), *(blob[-12:] for blob in blobs)]) == [ada.id.encode()]
    assert [any_store.history.picture(passage.id, position) for position in (0, 1)] == passage.pictures


def test_no_name_or_key_of_an_erased_person_is_left_in_the_files(any_store, in_files):
    grace = enrol(any_store, "Grace")
    person, traces = leave_traces(any_store)
    any_store.passages.record(others := new_passage(grace))
    with open_store(load_settings()) as worker:  # an open connection keeps the write-ahead log alive
        worker.check()
        assert in_files(traces) == traces
        receipt = any_store.erase(person.id, by="test")
        assert in_files(traces) == []
    assert ("write-ahead log" in receipt.beyond_reach[-1]) == (any_store.database.kind == "postgresql")
    assert any_store.history.picture(others.id) == others.pictures[0]
    assert [template.person_id for template in any_store.gallery.templates(MODEL)] == [grace.id]


def test_the_keys_of_their_pictures_that_expired_earlier_are_gone_too(any_store, in_files, days_pass):
    person, traces = leave_traces(any_store)
    any_store.passages.hold(walk(any_store).id, by="test")  # so their keys' row is still in use
    days_pass(31)
    any_store.expire()
    any_store.erase(person.id, by="test")
    assert in_files(traces) == []


def test_copies_that_page_splits_left_behind_are_gone_too(store):
    def file_content():
        with store.database.maintaining() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return (load_settings().home / "portico.db").read_bytes()

    chance = random.Random(0)
    names = [chance.randbytes(chance.randrange(8, 60)).hex() for _ in range(3000)]
    same = {"consent": "", "active": True, "created_at": START}
    with store.database.writing() as connection:
        rows = [{"id": str(id), "name": name, "folded_name": name, **same} for id, name in enumerate(names)]
        connection.execute(tables.people.insert(), rows)
    content = file_content()
    copied = sorted(rows, key=lambda row: content.count(row["name"].encode()))[-5:]
    traces = [row["name"].encode() for row in copied]
    for row in copied:
        erasure.finish(store.database, row["id"])
    assert any(trace in file_content() for trace in traces)  # deleting the rows is not enough
    scrubbing.scrub_if_owed(store.database)
    assert found_in(load_settings().home, traces) == []
    assert store.people.count() == 2995
    with store.database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


def test_postgresql_s_planner_takes_no_samples_of_names_or_keys(postgres_url):
    with open_store(load_settings(database=postgres_url)) as store:
        for name in ("Zephyrine", "Quentin", "Quentin"):
            enrol(store, name, consent=name)
        with store.database.maintaining() as connection:
            connection.exec_driver_sql("ANALYZE")
            samples = str(connection.exec_driver_sql("SELECT CAST(s AS text) FROM pg_stats s").all()).lower()
        person = store.people.find("Zephyrine")
        wanted = [person.id, "zephyrine", "quentin", keys_of(store, [person.photo_id], [])[0].hex()]
        assert [text for text in wanted if text in samples] == [person.id]


def test_a_scrub_that_a_reader_blocks_is_owned_up_to_and_done_later(any_store, in_files, monkeypatch):
    person, traces = leave_traces(any_store)
    with open_store(load_settings()) as other, other.database.reading() as reader:
        reader.execute(select(tables.audit)).all()  # its snapshot still has the person
        with monkeypatch.context() as patch:
            patch.setattr(engines, "PATIENCE", 0.05)
            assert any_store.erase(person.id, by="test").beyond_reach[-1].startswith(NOT_SCRUBBED)
            any_store.expire()
    any_store.expire()
    assert in_files(traces) == []


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(database, "TURN", 0)
    monkeypatch.setattr(erasure, "PASSAGES", 2)
    monkeypatch.setattr(erasure, "ROWS", 2)


def test_others_write_between_the_turns_of_a_long_erasure(any_store, short_turns, monkeypatch):
    ada = enrol(any_store, "Ada")
    for _ in range(5):
        walk(any_store, ada)
        walk(any_store, candidates=[(ada.id, 0.3)])
    with open_store(load_settings()) as worker:
        meanwhile = []
        pause = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: meanwhile.append(walk(worker, ada)))
        monkeypatch.setattr(database, "time", pause)
        receipt = any_store.erase(ada.id, by="test")
    assert (receipt.passages, receipt.mentions, receipt.events) == (5, 10, 6)
    assert len(meanwhile) >= 6 and {passage.person_id for passage in meanwhile} == {None}
    assert len(any_store.history.page(Search()).items) == 5 + len(meanwhile)


def test_an_erasure_that_was_cut_short_is_finished_by_any_process(
    any_store, in_files, short_turns, monkeypatch
):
    def die(_):
        raise UnavailableError("gone")

    person, traces = leave_traces(any_store)
    last = walk(any_store, person, at=START + timedelta(hours=1))
    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(database, "time", SimpleNamespace(monotonic=time.monotonic, sleep=die))
        any_store.erase(person.id, by="test")
    assert any_store.gallery.members() == []
    with pytest.raises(ConflictError, match="being erased"):
        any_store.passages.hold(last.id, by="test")
    monkeypatch.setattr(erasure, "ABANDONED", timedelta())
    any_store.expire()
    assert (any_store.people.count(), in_files(traces)) == (0, [])
    assert any_store.events.after(0)[-1].type == "person.erased"


def test_a_damaged_picture_is_called_so(store):
    passage = walk(store)
    with store.database.writing() as connection:
        connection.execute(tables.pictures.update(), {"jpeg": bytes(100)})
    with pytest.raises(InputError, match="damaged"):
        store.history.picture(passage.id)


def test_erasure_takes_what_is_theirs_and_leaves_what_is_not(any_store):
    ada, grace = enrol(any_store, "Ada"), enrol(any_store, "Grace")
    walk(any_store, ada)
    any_store.passages.correct(walk(any_store).id, ada.id, by="test")
    graces = walk(any_store, ada, candidates=[(ada.id, 0.7), (grace.id, 0.6)], frames=[]).id
    any_store.passages.correct(graces, grace.id, by="test")
    receipt = any_store.erase(ada.id, by="token:7")
    assert (receipt.photos, receipt.templates, receipt.passages, receipt.mentions) == (1, 1, 2, 2)
    [left] = any_store.history.page(Search()).items
    assert (left.id, left.person, left.decision.person_id) == (graces, "Grace", None)
    assert [candidate.person for candidate in any_store.history.candidates(graces)] == ["Grace"]
    events = any_store.events.after(0)
    assert [event.type for event in events] == ["person.updated", "passage.updated", "person.erased"]
    assert [event.type for event in events if ada.id in str(event.data)] == ["person.erased"]
    entry = any_store.audit.page().items[0]
    assert (entry.actor, entry.action, entry.subject) == ("token:7", "person.erased", ada.id)


def test_a_worker_that_has_not_heard_yet_brings_back_no_name_face_or_passage(any_store):
    ada = enrol(any_store, "Ada")
    replayed, decided, walking = new_passage(ada), new_passage(ada), new_passage()
    any_store.passages.record(replayed)
    any_store.passages.identify(walking.id, "door", ada.id, START)
    any_store.erase(ada.id, by="test")
    assert not any_store.passages.identify(decided.id, "door", ada.id, START)
    assert [any_store.passages.record(p) for p in (replayed, decided, walking)] == [False, True, True]
    assert [(p.person_id, p.pictures) for p in any_store.history.page(Search()).items] == [(None, 0)] * 2
    assert walk(any_store, candidates=[(ada.id, 0.3)]).person is None


def test_an_erased_external_id_comes_back_only_when_asked_for(any_store):
    any_store.erase(enrol(any_store, "Ada", external_id="00417").id, by="test")
    with pytest.raises(ErasedError):
        enrol(any_store, "Ada", external_id="00417")
    enrol(any_store, "Ada", external_id="00417", revive=True)
    assert not any_store.people.was_erased("00417")


def test_a_held_passage_stops_an_erasure_before_anything_is_lost(store):
    ada = enrol(store, "Ada")
    held = store.passages.hold(walk(store, ada).id, by="test")
    with pytest.raises(ConflictError, match=held.id):
        store.erase(ada.id, by="test")
    assert store.history.get(held.id) == held
