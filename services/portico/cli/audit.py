from itertools import islice
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.records import as_record
from portico.settings import load_settings
from portico.store import open_store
from portico.store.paging import MAX_PAGE, every

TABLE_ROWS = 50


def audit(
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Only what was done to this person, passage or token.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"Default: {TABLE_ROWS} in a table, and all as JSON.")
    ] = None,
) -> None:
    """List who did what, newest first."""
    with open_store(load_settings()) as store:
        entries = every(lambda cursor: store.audit.page(subject=subject, cursor=cursor, limit=MAX_PAGE))
        wanted = islice(entries, limit or (TABLE_ROWS if output.for_terminal() else None))
        output.show(
            map(as_record, wanted), ["at", "actor", "action", "subject", "detail"], empty="No entries."
        )
