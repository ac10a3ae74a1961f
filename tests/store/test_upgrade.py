"""What version 0.1.0 stored opens whole, in place or from a backup."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from portico import samples
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.portrait import photo_evidence
from portico.errors import InputError
from portico.settings import load_settings
from portico.store import backup, restoring, schema
from portico.store.engines import database_url, sqlite_url
from portico.store.photos import Origin, digest_of
from tests.support import first_release
from tests.support.first_release import SECRETS
from tests.support.records import database_folder, found_in, walk

# The SHA-256 of the one migration that it had.
RELEASED_SCHEMA = "6232aa7a29709e366a71b1d0acaafd1379bdbc30f80dd707896358cc96422748"


def rows_of(store):
    with store.database.reading() as connection:
        return first_release.as_released(connection)


@pytest.fixture
def old_backup(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups/old.db"


@pytest.fixture(params=["opened", "restored", "opened, backed up and restored"])
def way(request):
    return request.param


@pytest.fixture
def before(way, portico, any_store, neural, old_backup, request, monkeypatch):
    """The rows of the old database, which `any_store` now is or was restored from."""
    if way == "opened":
        return first_release.write(database_url(load_settings()), neural)
    if way == "restored":  # a backup by that version is such a file, from either kind of database
        written = first_release.write(sqlite_url(old_backup), neural)
    else:
        with monkeypatch.context() as old_host:
            old_host.setenv("PORTICO_HOME", str(old_backup.parent))
            if any_store.database.kind == "postgresql":
                old_host.setenv("PORTICO_DATABASE", request.getfixturevalue("postgres").new_database())
            written = first_release.write(database_url(load_settings()), neural)
            assert portico("backup", old_backup).status == 0
    assert portico("restore", old_backup).status == 0
    return written


def test_the_old_database_has_the_released_schema_and_no_empty_column(neural, old_backup):
    (migration,) = schema.MIGRATIONS.glob("versions/0001_*.py")
    assert digest_of(migration.read_bytes()) == RELEASED_SCHEMA
    first_release.write(sqlite_url(old_backup), neural)
    assert first_release.empty_columns(sqlite_url(old_backup)) == []


def test_every_row_is_kept_and_can_be_used(any_store, before, way):
    store, after = any_store, rows_of(any_store)
    counted = {row["name"]: row["value"] for row in after["counters"]}
    assert all(counted[row["name"]] >= row["value"] for row in before.pop("counters"))
    assert before.pop("audit") == after["audit"][:1]
    for table, rows in before.items():  # a row may have gained columns
        assert [
            {name: new[name] for name in old} for old, new in zip(rows, after[table], strict=True)
        ] == rows

    origins = {photo.id: photo.origin for photo in store.photos.of("ada")}
    assert origins == {"from-door": Origin(None, None), "portrait": None}
    assert store.people.get("ada").photo_id == "portrait"
    passage = store.history.get("walk")
    assert (passage.person, passage.hold, store.history.candidates("walk")[0].score) == (
        "Ada 김",
        "case 7",
        3.1,
    )
    assert store.history.picture("walk") == store.photos.data("from-door") == before["pictures"][0]["jpeg"]
    assert [(event.seq, event.data["person"]) for event in store.events.after(0)] == [
        (1, None),
        (3, "Ada 김"),
    ]
    assert [name for name, secret in SECRETS.items() if store.tokens.verify(secret)] == ["valid"]
    assert bool(store.tokens.verify(SECRETS["session"], "session")) == (way == "opened")
    assert store.cameras.zones() == {"hall": ((0, 0), (1, 0), (0, 1))}
    assert "timed out" in [outage.reason for outage in store.cameras.outages().items]
    assert walk(store, store.people.get("ada")).seq > 3


@pytest.mark.parametrize("way", ["opened", "restored"])
def test_what_it_stored_unencrypted_does_not_outlive_an_erasure(any_store, before, request):
    faces = [row["data"] for row in before["photos"] + before["templates"]]
    traces = [
        *(face[at : at + 16] for face in faces for at in (len(face) // 2, -40)),
        "김".encode(),
        b"00417",
    ]
    any_store.passages.release("walk", by="test")
    any_store.erase("ada", by="test")
    assert found_in(database_folder(any_store, request), [*traces, b"Left"]) == [b"Left"]


def test_its_erasures_and_revocations_are_applied_to_its_earlier_backups(
    portico, store, neural, old_backup, monkeypatch
):
    for file in (old_backup, Path(store.database.name)):
        first_release.write(sqlite_url(file), neural)
    with closing(sqlite3.connect(store.database.name)) as old, old:
        old.execute("PRAGMA foreign_keys = ON")
        old.execute("DELETE FROM people WHERE id = 'ada'")
        old.execute("UPDATE tokens SET revoked_at = 1")
    store.expire()
    monkeypatch.setenv("PORTICO_DATABASE", f"sqlite:///{old_backup.parent}/new.db")
    assert portico("restore", old_backup).err == "Applied the ledger. People erased: 1, tokens revoked: 1.\n"


@pytest.mark.parametrize("way", ["opened", "restored"])
def test_its_people_are_described_anew_and_keep_their_thresholds(any_store, before, neural):
    live = LiveGallery(any_store, neural, load_settings())
    assert sorted(any_store.gallery.unmeasured()) == ["from-door", "portrait"]
    gallery = live.refresh()
    assert any_store.gallery.unmeasured() == any_store.gallery.undescribed(live.model_hash, None) == []
    assert gallery.calibration is None  # scores have changed, so it no longer fits

    evidence = photo_evidence(samples.photos()[0, 0], neural)
    held_back = gallery.decide(evidence)
    assert (held_back.person_id, held_back.threshold) == (None, 60.25)
    any_store.people.update("ada", by="test", threshold=None)
    assert live.refresh().decide(evidence).person_id == "ada"


def test_restoring_changes_no_backup_and_leaves_no_copy(portico, any_store, neural, old_backup, monkeypatch):
    first_release.write(sqlite_url(old_backup), neural)
    content = old_backup.read_bytes()
    for variable in ("TMPDIR", "SQLITE_TMPDIR"):
        monkeypatch.setenv(variable, str(old_backup.parent))
    monkeypatch.setattr(tempfile, "tempdir", None)
    counts = {"people": 2, "photos": 2, "passages": 1}
    assert portico("restore", old_backup).records == [{"file": str(old_backup), **counts}]
    assert {file: file.read_bytes() for file in old_backup.parent.iterdir()} == {old_backup: content}
    assert all(file.name.startswith(("portico.db", "ledger.db")) for file in load_settings().home.glob("*"))
    assert any_store.history.get("walk").person == "Ada 김"


def test_a_restore_that_fails_halfway_leaves_the_database_as_it_was(
    any_store, neural, old_backup, monkeypatch
):
    def fail(*_):
        raise InputError("a value does not fit")

    first_release.write(sqlite_url(old_backup), neural)
    any_store.tokens.create("Sign", ["events"], by="test")
    untouched = rows_of(any_store)
    monkeypatch.setattr(backup, "copy", fail)
    with pytest.raises(InputError):
        restoring.restore(any_store.database, old_backup, [], "test")
    assert rows_of(any_store) == untouched


def test_a_backup_by_a_newer_version_is_refused(portico, store, monkeypatch, tmp_path):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    monkeypatch.setenv("PORTICO_DATABASE", f"sqlite:///{tmp_path}/new.db")
    outcome = portico("restore", store.database.name)
    assert (outcome.status, "upgrade Portico" in outcome.err) == (1, True)
