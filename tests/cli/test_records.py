"""The commands for people, passages, holds and the audit log."""

import json
import stat
import time
from datetime import timedelta
from zipfile import ZipFile

import pytest

from portico.cli import output
from tests.support.records import START, enrol, walk


@pytest.fixture
def east_of_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EAST-9")
        time.tzset()
        yield
    time.tzset()


def test_people_lists_ids_and_names(portico, store):
    assert portico("people").records == []
    ada = enrol(store, "Ada", external_id="00417")
    [listed] = portico("people").records
    assert (listed["id"], listed["external_id"], listed["name"]) == (ada.id, "00417", "Ada")


def test_edit_changes_only_what_is_given(portico, store, east_of_utc):
    enrol(store, "Ada", external_id="00417", consent="signed")
    [edited] = portico("edit", "00417", "--name", "Ada King", "--inactive", "--until", "2030-01-31").records
    assert (edited["name"], edited["active"], edited["consent"]) == ("Ada King", False, "signed")
    assert edited["active_until"] == "2030-01-31T15:00:00.000Z"
    [edited] = portico("edit", "Ada King", "--until", "", "--external-id", "").records
    assert (edited["active"], edited["active_until"], edited["external_id"]) == (False, None, None)
    assert portico("edit", "Ada King").status == 2


def test_forget_needs_a_yes_and_one_match_and_gives_a_receipt(portico, store):
    first, second = enrol(store, "Ada"), enrol(store, "Ada")
    assert portico("forget", first.id).status == 2
    ambiguous = portico("forget", "Ada", "--yes")
    assert (ambiguous.status, first.id in ambiguous.err, second.id in ambiguous.err) == (1, True, True)
    assert store.people.count() == 2
    [receipt] = portico("forget", first.id, "--yes").records
    assert (receipt["person_id"], receipt["photos"]) == (first.id, 1)
    assert "backups" in receipt["beyond_reach"][0]
    assert store.people.find("Ada") == second


def test_export_holds_all_of_one_person_and_nothing_of_another(portico, store, tmp_path):
    ada, grace = enrol(store, "../Ada"), enrol(store, "Grace")
    hers = walk(store, ada, candidates=[(ada.id, 0.7), (grace.id, 0.2)], frames=[])
    mention = walk(store, candidates=[(ada.id, 0.3)])
    store.passages.correct(walk(store, grace).id, ada.id, by="test")
    file = tmp_path / portico("export", "../Ada").records[0]["file"]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with ZipFile(file) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert json.loads(files["person.json"])["name"] == "../Ada"
    assert {store.photos.data(ada.photo_id), store.history.picture(hers.id, 1)} <= set(files.values())
    assert hers.id.encode() in files["passages.jsonl"]
    assert mention.id.encode() in files["mentions.jsonl"]
    assert b"person.exported" in files["audit.jsonl"]
    assert not [name for name, data in files.items() if b"Grace" in data or grace.id.encode() in data]


def test_passages_are_narrowed_by_time_person_and_camera(portico, store, east_of_utc):
    first = walk(store, enrol(store, "Ada")).id
    second = walk(store, at=START + timedelta(days=1), camera="yard").id
    for arguments, expected in {
        (): [first, second],
        ("--person", "Ada"): [first],
        ("--camera", "yard"): [second],
        ("--outcome", "no_match"): [second],
        ("--until", "2027-01-02"): [first],
        ("--since", "2027-01-02T10:00Z"): [second],
        ("--since", "2027-01-02 10:00"): [first, second],
    }.items():
        assert [passage["id"] for passage in portico("passages", *arguments).records] == expected, arguments


@pytest.mark.parametrize("text", ["yesterday", "2027-13-01", "0001-01-01"])
def test_a_bad_time_gets_one_line(portico, text):
    result = portico("passages", "--since", text, "--until", text)
    assert (result.status, len(result.err.splitlines())) == (2, 1)


def test_a_misspelt_outcome_does_not_say_that_nobody_came(portico):
    result = portico("passages", "--outcome", "unknown")
    assert (result.status, "unnamed" in result.err) == (2, True)


def test_holds_are_listed_released_and_audited(portico, store):
    passage, _ = walk(store), walk(store)
    portico("holds", "add", passage.id, "--note", "case 12")
    assert [(held["id"], held["hold"]) for held in portico("holds", "list").records] == [
        (passage.id, "case 12")
    ]
    portico("holds", "release", passage.id)
    assert portico("holds", "list").records == []
    entries = portico("audit", "--subject", passage.id).records
    assert [entry["action"] for entry in entries] == ["passage.released", "passage.held"]
    assert [entry["action"] for entry in portico("audit", "--limit", 1).records] == ["history.searched"]


@pytest.mark.parametrize("command", ["people", "passages"])
def test_a_table_shows_a_name_as_it_is(portico, store, monkeypatch, command):
    monkeypatch.setattr(output, "for_terminal", lambda: True)
    monkeypatch.setenv("COLUMNS", "120")
    walk(store, enrol(store, "[red]x[/red]"))
    assert "[red]x[/red]" in portico(command).out
