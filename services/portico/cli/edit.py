from typing import Annotated

import typer

from portico.cli import output
from portico.cli.records import Who, as_record, parse_end
from portico.errors import SettingsError
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user
from portico.store.people import Details


def edit(
    who: Who,
    name: Annotated[str | None, typer.Option(help="Their new name.")] = None,
    external_id: Annotated[
        str | None, typer.Option(help='Their id in your own systems; "" for none.')
    ] = None,
    consent: Annotated[str | None, typer.Option(help="A note of how they gave their consent.")] = None,
    active: Annotated[
        bool | None, typer.Option("--active/--inactive", help="An inactive person is not recognised.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help='The last day on which they are recognised; "" for no end.'),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, help="The least score that names them; 0 for the common threshold.")
    ] = None,
) -> None:
    details = Details()
    if external_id is not None:
        details["external_id"] = external_id
    if consent is not None:
        details["consent"] = consent
    if active is not None:
        details["active"] = active
    if until is not None:
        details["active_until"] = parse_end(until) if until else None
    if threshold is not None:
        details["threshold"] = threshold or None
    if name is None and not details:
        raise SettingsError("say what to change: see `portico edit --help`")
    with open_store(load_settings()) as store:
        person = store.people.update(store.people.find(who).id, by=local_user(), name=name, **details)
    output.emit(as_record(person), f"Saved {person.name}.")
