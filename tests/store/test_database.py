import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from portico.errors import ConflictError, SettingsError, UnavailableError
from portico.settings import load_settings
from portico.store import engines, open_store
from portico.store.database import BEGIN_WRITING
from portico.store.tables import metadata
from tests.support.needs import free_port
from tests.support.records import enrol, new_photo, walk

OPEN = """
import sys
from portico.settings import load_settings
from portico.store import open_store
store = open_store(load_settings())
print(flush=True)
sys.stdin.read()
store.people.create("Ada", by="test")
print("alembic" in sys.modules)
"""


def test_the_migrations_make_the_tables_that_the_code_expects(any_store):
    with any_store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_processes_that_start_together_all_get_a_migrated_database(any_store):
    command = [sys.executable, "-c", OPEN]
    starters = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for starter in starters:
        starter.stdout.readline()
    for starter in starters:
        starter.stdin.close()
    for starter in starters:
        with starter:
            assert starter.wait() == 0
    assert any_store.people.count() == 3


def test_opening_a_current_database_does_not_import_alembic(store):
    store.check()
    assert subprocess.check_output([sys.executable, "-c", OPEN], input=b"").split() == [b"False"]


def test_a_newer_schema_is_refused(any_store):
    with any_store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with open_store(load_settings()) as store, pytest.raises(ConflictError, match="upgrade Portico"):
        store.check()


def test_a_failed_transaction_leaves_neither_rows_nor_events(any_store):
    with pytest.raises(ZeroDivisionError), any_store.transaction():
        walk(any_store, enrol(any_store, "Ada"))
        raise ZeroDivisionError
    assert (any_store.people.count(), any_store.events.head(), any_store.audit.page().items) == (0, 0, [])


def test_state_files_are_private_to_their_owner(store):
    enrol(store, "Ada")
    home = load_settings().home
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert {file.name: stat.S_IMODE(file.stat().st_mode) for file in home.iterdir()} == dict.fromkeys(
        ["portico.db", "portico.db-wal", "portico.db-shm"], 0o600
    )


def test_a_locked_database_can_be_read_and_is_written_again_once_free(store, monkeypatch):
    monkeypatch.setattr(engines, "PATIENCE", 0.05)
    with open_store(load_settings()) as impatient:
        impatient.check()
        with closing(sqlite3.connect(store.database.name)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert impatient.people.count() == 0
            with pytest.raises(UnavailableError, match="locked"):
                enrol(impatient, "Ada")
        assert enrol(impatient, "Ada")


def test_a_full_database_is_unavailable_and_loses_nothing(store):
    ada = enrol(store, "Ada")
    with pytest.raises(UnavailableError, match="full"), store.database.writing() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite takes it as "no more than now"
        store.photos.add(ada.id, new_photo(bytes(1_000_000)), by="test", templates={})
    assert store.people.get(ada.id) == ada


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "notes.db"
    file.write_text("not a database at all")
    with (
        open_store(load_settings(database=f"sqlite:///{file}")) as store,
        pytest.raises(UnavailableError, match=r"notes\.db .* not a database"),
    ):
        store.check()
    assert file.read_text() == "not a database at all"


def test_postgresql_is_used_again_after_a_restart(postgres, postgres_url):
    with open_store(load_settings(database=postgres_url)) as store:
        enrol(store, "Ada")
        postgres.stop()
        try:
            with pytest.raises(UnavailableError):
                walk(store)
        finally:
            postgres.start()
        assert walk(store, store.people.find("Ada")).person == "Ada"


@pytest.mark.slow
def test_a_paused_postgresql_is_given_up_even_in_mid_transaction(postgres, postgres_url):
    with open_store(load_settings(database=postgres_url)) as store:
        with (
            pytest.raises(UnavailableError, match="stopped answering"),
            store.database.reading() as connection,
            postgres.paused(),
        ):
            connection.exec_driver_sql("SELECT 1")
        assert store.people.count() == 0


def test_a_long_statement_on_a_working_postgresql_is_waited_for(postgres_url, monkeypatch):
    monkeypatch.setattr("portico.store.postgresql._SUSPECT_SECONDS", 0.1)
    with open_store(load_settings(database=postgres_url)) as store, store.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT 7, pg_sleep(0.5)").scalar() == 7


def test_postgresql_ends_a_writer_that_is_paused_with_the_lock(postgres_url, monkeypatch):
    settings = load_settings(database=postgres_url)
    with open_store(settings) as paused, open_store(settings) as other:
        paused.check()
        sooner = BEGIN_WRITING["postgresql"].replace("session_timeout = '5s'", "session_timeout = '1s'")
        monkeypatch.setitem(BEGIN_WRITING, "postgresql", sooner)
        with pytest.raises(UnavailableError), paused.transaction():
            paused.people.create("Stale", by="test")
            monkeypatch.setitem(BEGIN_WRITING, "postgresql", sooner.replace("'1s'", "'5s'"))
            other.people.create("Fresh", by="test")
        assert [person.name for person in paused.people.page().items] == ["Fresh"]


@pytest.mark.parametrize("url", ["me:hunter2@{}/db", "me:a@hunter2#%/:@{}/db", "me@{}/db?password=hunter2"])
def test_an_absent_server_is_one_line_with_no_password(url):
    address = f"127.0.0.1:{free_port()}"
    with (
        open_store(load_settings(database=f"postgres://{url.format(address)}")) as store,
        pytest.raises(UnavailableError, match=address) as failure,
    ):
        store.check()
    assert "hunter2" not in str(failure.value)
    assert "\n" not in str(failure.value)


@pytest.mark.parametrize(
    "url", ["hunter2", "mysql://me:hunter2@localhost/db", "sqlite://", "postgres://me:hunter2"]
)
def test_an_unusable_url_is_a_mistake_in_the_settings(url):
    with pytest.raises(SettingsError) as failure:
        open_store(load_settings(database=url))
    assert "hunter2" not in str(failure.value)
