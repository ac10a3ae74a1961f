import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from portico.settings import load_settings
from portico.store import open_store, tables
from portico.store.baselines import BaselineKey
from portico.store.history import Search
from portico.vision.naming.baselines import Residual
from tests.support.records import MODEL, START, add_face, enrol, found_in, new_photo, walk
from tests.support.waiting import until


def contents(store):
    """Every row but those that a backup or a restore adds."""
    kept = set(tables.metadata.sorted_tables) - {tables.audit, tables.counters}
    with store.database.reading() as connection:
        return {table.name: sorted(map(repr, connection.execute(table.select()))) for table in kept}


def test_a_site_moves_from_sqlite_to_postgresql_and_back(portico, store, postgres_url, monkeypatch, tmp_path):
    passage = walk(store, enrol(store, "José 김"), frames=[])
    add_face(store, passage)
    store.erase(enrol(store, "Ada", external_id="1").id, by="test")
    store.photos.remove(
        store.photos.add(passage.person_id, new_photo(), by="test", templates={}).id, by="test"
    )
    passage = store.passages.hold(passage.id, "case 7", by="test")
    store.gallery.put_calibration(MODEL, b"\x00\xff")
    store.baselines.teach(BaselineKey(MODEL, "door"), {passage.person_id: Residual(0.5, 1.0)})
    store.cameras.report("door", "down", START)
    store.events.claim("mqtt", "gateway", 10)
    store.tokens.create("Sign", ["events"], by="test")
    before, head = contents(store), store.events.head()
    assert all(before.values())
    for file, target in [("a #1?.db", postgres_url), ("b.db", f"sqlite:///{tmp_path}/new.db")]:
        assert portico("backup", file).status == 0
        assert stat.S_IMODE((tmp_path / file).stat().st_mode) == 0o600
        monkeypatch.setenv("PORTICO_DATABASE", target)
        assert portico("restore", file).records == [{"file": file, "people": 1, "photos": 2, "passages": 1}]
        with open_store(load_settings()) as restored:
            assert contents(restored) == before
            assert restored.history.get(passage.id) == passage
            assert restored.events.head() > head
            assert restored.history.picture(passage.id) == store.history.picture(passage.id)


def test_a_backup_taken_amid_writes_is_of_one_moment(portico, any_store, monkeypatch, tmp_path):
    def keep_walking():
        while not done.is_set():
            walk(any_store)

    walk(any_store)
    done = Event()
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(keep_walking)
        result = portico("backup", "live.db")
        done.set()
    writer.result()
    with open_store(load_settings(database=f"sqlite:///{tmp_path}/live.db")) as copy:
        passages = copy.history.page(Search(), limit=1000).items
        assert len(passages) == copy.events.head() == result.records[0]["passages"]
        assert {passage.pictures for passage in passages} == {2}


def test_neither_command_overwrites_anything(portico, store, tmp_path):
    portico("backup", "empty.db")
    backup = (tmp_path / "empty.db").read_bytes()
    enrol(store, "Ada")
    assert (portico("backup", "empty.db").status, portico("restore", "empty.db").status) == (1, 1)
    assert ((tmp_path / "empty.db").read_bytes(), store.people.count()) == (backup, 1)


@pytest.mark.parametrize("keep", [None, 0, 50, 20_000])
def test_a_missing_or_cut_backup_gets_one_line(portico, tmp_path, keep):
    if keep is not None:
        portico("backup", "whole.db")
        (tmp_path / "cut.db").write_bytes((tmp_path / "whole.db").read_bytes()[:keep])
    result = portico("restore", "cut.db")
    assert (result.status, len(result.err.splitlines()), "cut.db" in result.err) == (1, 1, True)


STALLED = """
import sys
from portico.cli import backup
from portico.cli.main import main

def back_up(*arguments):
    whole = real(*arguments)
    print("written", flush=True)
    sys.stdin.read()
    return whole

real, backup.back_up = backup.back_up, back_up
main(["backup", "backups/site.db"])
"""


@pytest.fixture
def stalled_backup(store, tmp_path):
    """It has written its draft, and goes on when its input is closed."""
    enrol(store, "Zephyrine")
    (tmp_path / "backups").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", STALLED], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == b"written\n"
        assert found_in(tmp_path / "backups", [b"Zephyrine"])
        yield process
        process.kill()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_an_interrupted_backup_leaves_no_draft(stalled_backup, tmp_path, how):
    stalled_backup.send_signal(how)
    assert stalled_backup.wait() == -how
    if how == signal.SIGKILL:
        until(lambda: not any((tmp_path / "backups").iterdir()))
    assert list((tmp_path / "backups").iterdir()) == []


def test_a_backup_removes_the_drafts_of_a_power_cut_but_not_one_that_is_being_written(
    portico, stalled_backup, tmp_path
):
    for name in ("unfinished-portico-abc", ".portico-abc"):
        (tmp_path / "backups" / name).mkdir()
        (tmp_path / "backups" / name / "draft").write_text("Zephyrine")
    assert portico("backup", "backups/other.db").status == 0
    stalled_backup.stdin.close()
    assert stalled_backup.wait() == 0
    assert sorted(file.name for file in (tmp_path / "backups").iterdir()) == ["other.db", "site.db"]
