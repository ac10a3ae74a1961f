"""Whether a database needs migrating, and doing it. The usual answer is no, and needs no Alembic."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect

from portico.errors import ConflictError
from portico.store.tables import metadata

VERSION_TABLE = "alembic_version"
MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(file.name[:4] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision(connection: Connection, name: str) -> str | None:
    """None for a database that Portico has never used."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    found: str | None = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if found is not None and found not in REVISIONS:
        raise ConflictError(
            f"the database {name} has schema {found}, newer than {REVISIONS[-1]}: upgrade Portico to use it"
        )
    return found


def is_current(connection: Connection, name: str) -> bool:
    return revision(connection, name) == REVISIONS[-1]


def load_upgrade(to: str = "head") -> Callable[[Connection], None]:
    """What comes back does nothing to a database that another process has just migrated."""
    from alembic import command
    from alembic.config import Config

    def upgrade(connection: Connection) -> None:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, to)

    return upgrade


def drop(connection: Connection) -> None:
    """Of a current database. Tables that are not Portico's stay."""
    metadata.drop_all(connection)
    connection.exec_driver_sql(f"DROP TABLE {VERSION_TABLE}")
