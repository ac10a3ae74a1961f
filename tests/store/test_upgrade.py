"""What version 0.1.0 stored opens whole, in place or from a backup."""

import tempfile

import pytest

from portico import samples
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.portrait import photo_evidence
from portico.errors import InputError
from portico.settings import load_settings
from portico.store import backup
from portico.store.engines import database_url, sqlite_url
from portico.store.photos import Origin
from portico.vision.naming.scale import Scale
from tests.support import first_release


def rows_of(store):
    with store.database.reading() as connection:
        return first_release.rows(connection)


@pytest.fixture
def old_backup(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups/old.db"


@pytest.fixture(params=["opened", "restored"])
def before(request, any_store, neural, old_backup):
    """The rows of the old database, which `any_store` now is or was restored from."""
    if request.param == "opened":
        return first_release.write(database_url(load_settings()), neural)
    written = first_release.write(sqlite_url(old_backup), neural)
    backup.restore(any_store.database, old_backup, "test")
    return written


def test_every_row_is_kept_and_a_passages_face_gets_its_origin(any_store, before):
    after = rows_of(any_store)
    assert before.pop("audit") <= after["audit"]  # a restore is audited, and that is counted
    assert all("audit" in row for row in before.pop("counters") - after["counters"])
    assert all(before.values()) and {table: after[table] for table in before} == before
    origins = {photo.id: photo.origin for photo in any_store.photos.of("ada")}
    assert origins == {"from-door": Origin(None, None), "portrait": None}
    assert any_store.people.get("ada").photo_id == "portrait"


def test_the_gallery_keeps_threshold_and_calibration_and_embeds_nothing_again(
    any_store, before, neural, monkeypatch
):
    live = LiveGallery(any_store, neural, load_settings())
    assert len(live.gallery) == 0  # the samples are described by now
    assert sorted(any_store.gallery.unmeasured()) == ["from-door", "portrait"]
    with monkeypatch.context() as patch:
        patch.setattr(type(neural.describer), "template", lambda *_: pytest.fail("embedded again"))
        gallery = live.refresh()
    assert any_store.gallery.unmeasured() == []
    assert rows_of(any_store)["templates"] == before["templates"]
    assert gallery.calibration.scales["whole"] == Scale(**first_release.SCALE)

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
    assert all(file.name.startswith("portico.db") for file in load_settings().home.glob("*"))
    assert any_store.history.get("walk").person == "Ada 김"


def test_a_restore_that_fails_halfway_leaves_the_database_as_it_was(
    any_store, neural, old_backup, monkeypatch
):
    def fail(*_):
        raise InputError("a value does not fit")

    first_release.write(sqlite_url(old_backup), neural)
    any_store.tokens.create("Sign", ["events"], by="test")
    untouched = rows_of(any_store)
    monkeypatch.setattr(backup, "_copy", fail)
    with pytest.raises(InputError):
        backup.restore(any_store.database, old_backup, "test")
    assert rows_of(any_store) == untouched


def test_a_backup_by_a_newer_version_is_refused(portico, store, monkeypatch, tmp_path):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    monkeypatch.setenv("PORTICO_DATABASE", f"sqlite:///{tmp_path}/new.db")
    outcome = portico("restore", store.database.name)
    assert (outcome.status, "upgrade Portico" in outcome.err) == (1, True)
