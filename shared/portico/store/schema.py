"""Whether a database needs migrating, and doing it. The usual answer is no, and needs no Alembic."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect

from portico.errors import ConflictError

MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(file.name[:4] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def is_current(connection: Connection, name: str) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found is not None and found not in REVISIONS:
        raise ConflictError(
            f"the database {name} has schema {found}, newer than {REVISIONS[-1]}: upgrade Portico to use it"
        )
    return found == REVISIONS[-1]


def load_upgrade() -> Callable[[Connection], None]:
    """What comes back does nothing to a database that another process has just migrated."""
    from alembic import command
    from alembic.config import Config

    def upgrade(connection: Connection) -> None:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")

    return upgrade
