import sys
from typing import Annotated

import typer

from portico import forgetting
from portico.cli import output
from portico.cli.records import Who, as_record
from portico.errors import SettingsError
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user
from portico.store.erasure import Receipt
from portico.store.people import Person
from portico.text import printable


def forget(
    who: Who, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False
) -> None:
    """Erase a person: their name, photos, templates and passages. It cannot be undone."""
    settings = load_settings()
    with open_store(settings) as store:
        person = store.people.find(who)
        if not yes:
            _confirm(person)
        receipt = forgetting.forget(store, settings, person.id, by=local_user())
    _print(receipt)


def _confirm(person: Person) -> None:
    if not sys.stdin.isatty():
        raise SettingsError("erasing cannot be undone: add --yes")
    typer.confirm(printable(f"Erase {person.name} ({person.id}) for good?"), abort=True, err=True)


def _print(receipt: Receipt) -> None:
    output.emit(
        as_record(receipt),
        f"Erased person {receipt.person_id}. Photos: {receipt.photos}, templates: {receipt.templates}, "
        f"passages: {receipt.passages}, as a candidate: {receipt.mentions}, events: {receipt.events}.",
    )
    if output.for_terminal():
        output.show(({"beyond_reach": place} for place in receipt.beyond_reach), ["beyond_reach"])
