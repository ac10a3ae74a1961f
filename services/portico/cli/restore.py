from pathlib import Path
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.backup import summary
from portico.settings import load_settings
from portico.store import open_store, restoring
from portico.store.audit import local_user


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or the portico.db of another home.")],
    ledger: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Another host's ledger.db, or a later backup, with the erasures since."
        ),
    ] = None,
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup. Stop Portico first."""
    with open_store(load_settings()) as store:
        own = store.ledger_file.path
        ledgers = [*([own] if own.exists() else []), *([ledger] if ledger else [])]
        restored = restoring.restore(store.database, file, ledgers, local_user())
        store.ledger_file.try_update()  # a running Portico tries again, and warns
    output.emit({"file": str(file), **restored.counts}, f"Restored {file}. {summary(restored.counts)}")
    if restored.has_ledger or restored.erased or restored.revoked:
        output.say(
            f"Applied the ledger. People erased: {restored.erased}, tokens revoked: {restored.revoked}."
        )
    if not restored.has_ledger:
        output.say(
            f"Warning: found no ledger of this backup's site in {ledger or own}. So anybody who was erased "
            "after the backup is back, and tokens that were revoked after it work again. Check `portico "
            "people` and `portico tokens list`, or restore into a new database with --ledger and the old "
            "host's ledger.db."
        )
