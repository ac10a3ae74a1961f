from collections.abc import Iterable
from functools import partial
from typing import Annotated, get_args

import typer

from portico.cli import output
from portico.cli.records import local_time, parse_end, parse_time
from portico.errors import SettingsError
from portico.settings import load_settings
from portico.store import Store, open_store
from portico.store.audit import local_user
from portico.store.history import Outcome, Passage, Search
from portico.store.paging import MAX_PAGE, every

TABLE_ROWS = 200  # a table is laid out in memory; a pipe takes any number


def passages(
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Such as 2027-01-31T09:30: local time, or UTC with a Z."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="A date alone includes that day.")] = None,
    person: Annotated[str | None, typer.Option(metavar="WHO", help="An id, external id or name.")] = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="Only this camera's.")] = None,
    outcome: Annotated[
        str | None, typer.Option(help="named, unnamed, or a reason such as too_small.")
    ] = None,
) -> None:
    """List the stored passages, oldest first."""
    start, end = parse_time(since) if since else None, parse_end(until) if until else None
    if outcome is not None:
        _check_outcome(outcome)
    with open_store(load_settings()) as store:
        person_id = None if person is None else store.people.find(person).id
        store.audit.record(local_user(), "history.searched", person_id or "")
        show_passages(store, Search(person_id, camera, start, end, outcome), "No passage matches.")


def _check_outcome(outcome: str) -> None:
    """A misspelt one would say that nobody came."""
    from portico.vision.naming.decision import Reason

    if outcome not in (known := (*get_args(Outcome), *get_args(Reason))):
        raise SettingsError(f"the outcomes are {', '.join(known)}")


def show_passages(store: Store, search: Search, empty: str) -> None:
    found: Iterable[Passage]
    if output.for_terminal():
        latest = store.history.page(search, limit=TABLE_ROWS)
        found, more = reversed(latest.items), latest.next
    else:
        pages = partial(store.history.page, search, limit=MAX_PAGE, oldest_first=True)
        found, more = every(lambda cursor: pages(cursor=cursor)), None
    output.show(
        (passage.as_json() for passage in found),
        {
            "started": lambda passage: local_time(passage["started_at"]),
            "camera": lambda passage: passage["camera"],
            "person": lambda passage: passage["person"] or f"({passage['reason']})",
            "direction": lambda passage: passage["direction"],
            "id": lambda passage: passage["id"],
            **({"note": lambda passage: passage["hold"]} if search.held else {}),
        },
        empty=empty,
    )
    if more:
        output.say(f"These are the latest {TABLE_ROWS}. Add --json to list them all.")
