from collections.abc import Callable
from operator import itemgetter
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.serve import Listen, listening_on
from portico.errors import SettingsError
from portico.gateway.access import sign_in_link
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user
from portico.store.tokens import SCOPES, Token
from portico.store.values import iso

tokens = typer.Typer()


@tokens.command()
def create(
    holder: Annotated[str, typer.Argument(help="The person or program that it is for.")],
    scopes: Annotated[list[str], typer.Argument(help=f"One or more of: {', '.join(SCOPES)}.")],
) -> None:
    """Make a token, and print it this once."""
    if not set(scopes) <= set(SCOPES):
        raise SettingsError(f"the scopes are {', '.join(SCOPES)}; put spaces between them")
    with open_store(load_settings()) as store:
        token, secret = store.tokens.create(holder, scopes, by=local_user())
    output.emit({**_record(token), "token": secret}, f"Token {token.id}, shown only now: {secret}")


@tokens.command("list")
def list_() -> None:
    """List the tokens, apart from the first admin token."""
    with open_store(load_settings()) as store:
        records = [_record(token) for token in store.tokens.all()]
    columns: dict[str, Callable[[output.Record], object]] = {
        **{name: itemgetter(name) for name in ("id", "holder", "scopes")},
        "revoked": lambda record: record["revoked_at"] is not None,
    }
    output.show(records, columns, empty="No tokens yet. Make one with `portico tokens create`.")


@tokens.command()
def revoke(token_id: Annotated[str, typer.Argument(metavar="ID", help="As `list` shows it.")]) -> None:
    """End a token, with its sessions and event streams."""
    with open_store(load_settings()) as store:
        store.tokens.revoke(token_id, by=local_user())
        output.emit(_record(store.tokens.get(token_id)), f"Revoked {token_id}.")


@tokens.command()
def link(listen: Listen = None) -> None:
    """Print a link that signs one browser in as admin, within an hour."""
    address = sign_in_link(listening_on(listen))
    output.emit({"link": address}, address)


def _record(token: Token) -> output.Record:
    times = {"created_at": iso(token.created_at), "revoked_at": token.revoked_at and iso(token.revoked_at)}
    return {"id": token.id, "holder": token.holder, "scopes": token.scopes, **times}
