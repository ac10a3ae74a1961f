from pathlib import Path
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.backup import summary
from portico.settings import load_settings
from portico.store import backup, open_store
from portico.store.audit import local_user


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or the portico.db of another home.")],
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup. Stop Portico first."""
    with open_store(load_settings()) as store:
        counts = backup.restore(store.database, file, local_user())
    output.emit({"file": str(file), **counts}, f"Restored {file}. {summary(counts)}")
