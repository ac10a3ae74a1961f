import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from portico.errors import ConflictError
from portico.settings import load_settings
from portico.store import engines, open_store
from portico.store.erasure import NOT_SCRUBBED
from portico.store.history import Search
from portico.store.people import ErasedError
from tests.support.records import MODEL, START, enrol, found_in, new_passage, walk


def leave_traces(store):
    """A person with a past, and samples of the bytes that would give them away."""
    person = enrol(store, "Zephyrine Maiden", external_id="badge-00417", consent="signed in Quito")
    passage = new_passage(person, frames=[])
    store.passages.record(passage)
    walk(store, candidates=[(person.id, 0.3)], frames=[])
    store.people.update(person.id, by="test", name="Zephyrine Married")
    blobs = [store.photos.data(person.photo_id), store.photos.face_jpeg(person.photo_id), *passage.pictures]
    blobs += [template.data for template in store.gallery.templates(MODEL, [person.id])]
    pieces = [piece for blob in blobs for piece in (blob[:12], blob[-12:])]
    return person, [b"Maiden", b"Married", b"zephyrine", b"badge-00417", b"Quito", *pieces]


def test_no_byte_of_an_erased_person_is_left_in_the_home_folder(store):
    home = load_settings().home
    person, traces = leave_traces(store)
    with open_store(load_settings()) as worker:  # an open connection keeps the write-ahead log alive
        worker.check()
        assert found_in(home, traces) == traces
        store.erase(person.id, by="test")
        assert found_in(home, traces) == []


def test_copies_that_page_splits_left_behind_are_gone_too(store):
    chance = random.Random(0)
    names = [chance.randbytes(chance.randrange(8, 60)).hex() for _ in range(400)]
    with store.transaction():
        everyone = [store.people.create(name, by="test") for name in names]
    with store.database.maintaining() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    content = (load_settings().home / "portico.db").read_bytes()
    person = max(everyone, key=lambda person: content.count(person.name.encode()))
    store.erase(person.id, by="test")
    assert found_in(load_settings().home, [person.name.encode()]) == []


def test_postgresql_rewrites_its_tables_and_the_receipt_owns_up_to_its_log(postgres, postgres_url):
    def in_tables():
        with store.database.maintaining() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            query = "SELECT oid FROM pg_database WHERE datname = current_database()"
            return found_in(
                postgres.folder / f"data/base/{connection.exec_driver_sql(query).scalar()}", traces
            )

    with open_store(load_settings(database=postgres_url)) as store:
        person, traces = leave_traces(store)
        assert in_tables() == traces
        assert "write-ahead log" in " ".join(store.erase(person.id, by="test").beyond_reach)
        assert in_tables() == []


def test_a_scrub_that_a_reader_blocks_is_owned_up_to_and_done_later(monkeypatch):
    monkeypatch.setattr(engines, "PATIENCE", 0.05)
    with open_store(load_settings()) as store:
        person, traces = leave_traces(store)
        with closing(sqlite3.connect(store.database.name)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM people").fetchall()
            assert store.erase(person.id, by="test").beyond_reach[-1].startswith(NOT_SCRUBBED)
            log_size = (log := Path(f"{store.database.name}-wal")).stat().st_size
            store.expire()
            assert log.stat().st_size == log_size
        store.expire()
        assert found_in(load_settings().home, traces) == []


def test_a_scrub_waits_for_room_on_the_disk_instead_of_filling_it(store, monkeypatch, caplog):
    person, traces = leave_traces(store)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        assert "free space" in store.erase(person.id, by="test").beyond_reach[-1]
        store.expire()
    assert caplog.text.count("free space") == 1
    store.expire()
    assert found_in(load_settings().home, traces) == []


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
