"""A restore goes back in time, except for erasures, revocations and `seq`."""

import shutil
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace

import pytest

from portico.settings import load_settings
from portico.store import open_store, restoring
from portico.store.erasure import NOT_IN_LEDGER
from portico.store.history import Search
from portico.store.values import now
from tests.support.records import database_folder, enrol, found_in, walk

on_sqlite = pytest.mark.parametrize("any_store", ["sqlite"], indirect=True)


@pytest.fixture
def site(portico, any_store):
    """Since its backup, two people were erased, a token was revoked, and somebody walked by."""
    store = any_store
    leaver, stayer = enrol(store, "Zephyrine", external_id="1"), enrol(store, "Grace")
    held = store.passages.hold(walk(store, leaver).id, by="test")
    walk(store, stayer)
    token, revoked = store.tokens.create("Sign", ["events"], by="test")
    _, valid = store.tokens.create("Screen", ["events"], by="test")
    _, session = store.tokens.create("admin", ["admin"], by="test", kind="session")
    assert portico("backup", "site.db").status == 0
    store.passages.release(held.id, by="test")
    visitor = enrol(store, "Visitor", external_id="2")
    photos = [store.photos.get(person.photo_id).digest for person in (leaver, visitor)]
    assert [portico("forget", who, "--yes").status for who in ("1", "2")] == [0, 0]
    assert portico("tokens", "revoke", token.id).status == 0
    last_seq, ledger = walk(store, stayer).seq, store.ledger_file.path
    tokens = {"revoked": revoked, "valid": valid, "session": session}
    return SimpleNamespace(
        store=store, leaver=leaver, photos=photos, last_seq=last_seq, ledger=ledger, **tokens
    )


@pytest.fixture
def new_database(any_store, request, monkeypatch, tmp_path):
    """Points commands at an empty database of the same kind, on this host or on a new one."""
    with ExitStack() as opened:

        def switch(name, new_host=False):
            url = f"sqlite:///{tmp_path}/{name}/portico.db"
            if any_store.database.kind == "postgresql":
                url = request.getfixturevalue("postgres").new_database()
            monkeypatch.setenv("PORTICO_DATABASE", url)
            if new_host:
                monkeypatch.setenv("PORTICO_HOME", str(tmp_path / name))
            return opened.enter_context(open_store(load_settings()))

        yield switch


def assert_nothing_came_back(site, store):
    assert [person.name for person in store.people.page().items] == ["Grace"]
    assert [passage.person for passage in store.history.page(Search()).items] == ["Grace"]
    assert (store.tokens.verify(site.revoked), store.tokens.verify(site.valid).holder) == (None, "Screen")
    assert store.people.was_erased("1") and store.people.was_erased("2")
    assert all(store.photos.provenance(digest).erased for digest in site.photos)


def test_the_erased_and_the_revoked_stay_so(portico, site, new_database, request):
    store = new_database("new")
    store.expire()  # Portico was started on the empty database first
    outcome = portico("restore", "site.db")
    assert (outcome.status, outcome.records[0]["people"]) == (0, 1)
    assert outcome.err == "Applied the ledger. People erased: 1, tokens revoked: 1.\n"
    assert_nothing_came_back(site, store)
    assert found_in(database_folder(store, request), [b"Zephyrine", b"Grace"]) == [b"Grace"]
    assert found_in(site.ledger.parent, [b"Zephyrine", b"Visitor"]) == []
    assert store.tokens.verify(site.session, "session") is None
    (event,) = store.events.after(site.last_seq)
    assert (event.type, event.data["person_id"]) == ("person.erased", site.leaver.id)


@on_sqlite
def test_a_new_host_restores_all_the_same_and_says_what_that_means(portico, site, new_database):
    store = new_database("new", new_host=True)
    store.expire()  # which starts a ledger, of another site
    outcome = portico("restore", "site.db")
    assert (outcome.status, store.people.count()) == (0, 2)
    assert "anybody who was erased after the backup is back" in outcome.err
    assert walk(store).seq > site.last_seq


@pytest.mark.parametrize("given", ["ledger", "later backup"])
@on_sqlite
def test_a_new_host_can_be_given_the_ledger(portico, site, new_database, given):
    if given == "ledger":
        shutil.copy(site.ledger, "given.db")
    else:
        portico("backup", "given.db")
    store = new_database("new", new_host=True)
    assert "Warning" not in portico("restore", "site.db", "--ledger", "given.db").err
    assert_nothing_came_back(site, store)


def test_a_host_that_shares_only_the_database_keeps_the_ledger_too(
    portico, site, new_database, monkeypatch, tmp_path
):
    monkeypatch.setenv("PORTICO_HOME", str(tmp_path / "other"))
    database = load_settings().database or f"sqlite:///{site.store.database.name}"
    with open_store(load_settings(database=database)) as on_other_host:
        on_other_host.expire()
    store = new_database("new")
    assert "Warning" not in portico("restore", "site.db").err
    assert_nothing_came_back(site, store)


@pytest.mark.parametrize("new_host", [False, True])
@on_sqlite
def test_restoring_one_backup_twice_uses_no_seq_twice(portico, site, new_database, monkeypatch, new_host):
    first = new_database("first")
    portico("restore", "site.db")
    used = walk(first).seq
    second = new_database("second", new_host)
    if new_host:  # with no ledger, only the time that has passed tells
        monkeypatch.setattr(restoring, "now", lambda: now() + timedelta(minutes=1))
    portico("restore", "site.db")
    assert walk(second).seq > used > site.last_seq


def test_somebody_who_was_revived_before_the_backup_is_restored(portico, store, monkeypatch, tmp_path):
    store.erase(enrol(store, "Ada", external_id="1").id, by="test")
    enrol(store, "Ada", external_id="1", revive=True)
    portico("backup", "site.db")
    monkeypatch.setenv("PORTICO_DATABASE", f"sqlite:///{tmp_path}/new.db")
    assert portico("restore", "site.db").records[0]["people"] == 1
    with open_store(load_settings()) as restored:
        assert not restored.people.was_erased("1")


def test_a_damaged_ledger_stops_a_restore_but_no_erasure(portico, store, monkeypatch, tmp_path, caplog):
    ada = enrol(store, "Ada")
    portico("backup", "site.db")
    store.ledger_file.path.write_text("not a ledger at all")
    assert store.erase(ada.id, by="test").beyond_reach[-1].startswith(NOT_IN_LEDGER)
    store.expire()
    store.expire()
    assert caplog.text.count("ledger.db is unavailable") == 1
    monkeypatch.setenv("PORTICO_DATABASE", f"sqlite:///{tmp_path}/new.db")
    outcome = portico("restore", "site.db")
    assert (outcome.status, "ledger.db is damaged" in outcome.err) == (1, True)
