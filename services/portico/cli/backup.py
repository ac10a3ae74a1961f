from pathlib import Path
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.drafts import new_private_file
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user
from portico.store.backup import back_up


def backup(file: Annotated[Path, typer.Argument(help="The file to write; it must not exist yet.")]) -> None:
    """Copy the database to a file. Portico may be running."""
    with open_store(load_settings()) as store, new_private_file(file) as draft:
        counts = back_up(store.database, draft, local_user())
        store.ledger_file.try_update()  # so that a restore here finds one; a running Portico warns if not
    output.emit({"file": str(file), **counts}, f"Wrote {file}. {summary(counts)}")


def summary(counts: dict[str, int]) -> str:
    return ", ".join(f"{table}: {count}" for table, count in counts.items()).capitalize() + "."
