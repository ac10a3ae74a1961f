"""How to reach each kind of database."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from portico.errors import SettingsError
from portico.settings import Settings

PATIENCE = 5  # seconds to wait for a lock or a server; half of the time that a worker has to stop in


def sqlite_url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


def database_url(settings: Settings) -> URL:
    if not settings.database:
        return sqlite_url(settings.home / "portico.db")
    text = settings.database.get_secret_value()
    if not text.startswith("sqlite"):
        # SQLAlchemy ends a password at its first @, and would quote the rest of it as a host's name.
        text = text.replace("@", "%40", max(text.count("@") - 1, 0))
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise SettingsError("database must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST:PORT/NAME")


def describe(url: URL) -> str:
    """For messages. The query is left out, since a password may stand there too."""
    if url.drivername == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def new_engine(url: URL) -> Engine:
    """Errors quote no parameters, which are names and faces."""
    if url.drivername == "sqlite":
        arguments = {"timeout": PATIENCE, "isolation_level": None}  # Database says BEGIN itself
        engine = create_engine(url, hide_parameters=True, connect_args=arguments, max_overflow=-1)
        event.listen(engine, "do_connect", lambda *_: create_private(Path(str(url.database))))
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    from portico.store.postgresql import CheckedConnection  # a slow import, which SQLite can do without

    # Without these, libpq waits for minutes on a host that has vanished.
    timeouts = dict.fromkeys(("connect_timeout", "keepalives_idle", "keepalives_interval"), str(PATIENCE))
    timeouts["tcp_user_timeout"] = str(3 * PATIENCE * 1000)
    url = url.set(query={**timeouts, **url.query})
    engine = create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_timeout=PATIENCE)
    event.listen(engine, "do_connect", lambda _, __, ___, parameters: CheckedConnection.open(parameters))
    return engine


def create_private(file: Path) -> None:
    """SQLite gives its write-ahead log the same permissions as the file."""
    if not file.exists():  # closing an existing one would drop this process's locks on it
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    _use_write_ahead_log(connection)
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """When two processes switch a new file at once, SQLite fails one of them without waiting."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)
