from typing import Annotated

import typer

from portico.cli import output
from portico.cli.passages import show_passages
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user
from portico.store.history import Search

holds = typer.Typer()
PassageId = Annotated[str, typer.Argument(metavar="PASSAGE", help="An id from `portico passages`.")]


@holds.command()
def add(
    passage_id: PassageId, note: Annotated[str, typer.Option(help="Why, such as a case number.")] = ""
) -> None:
    """Keep a passage and its pictures until it is released."""
    with open_store(load_settings()) as store:
        passage = store.passages.hold(passage_id, note, by=local_user())
    output.emit(
        passage.as_json(), f"Passage {passage.id} is on hold. Pictures still kept: {passage.pictures}."
    )


@holds.command()
def release(passage_id: PassageId) -> None:
    """Let a passage expire like any other."""
    with open_store(load_settings()) as store:
        passage = store.passages.release(passage_id, by=local_user())
    output.emit(passage.as_json(), f"Passage {passage.id} is released.")


@holds.command("list")
def list_held() -> None:
    """List the passages on hold."""
    with open_store(load_settings()) as store:
        store.audit.record(local_user(), "history.searched")
        show_passages(store, Search(held=True), "No passage is on hold.")
