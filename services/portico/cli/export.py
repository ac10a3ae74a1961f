from pathlib import Path
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.drafts import new_private_file
from portico.cli.records import Who
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user


def export(
    who: Who,
    file: Annotated[Path | None, typer.Argument(help="The ZIP file to write. Default: ID.zip.")] = None,
) -> None:
    with open_store(load_settings()) as store:
        person = store.people.find(who)
        file = file or Path(f"{person.id}.zip")
        with new_private_file(file) as draft, draft.open("wb") as stream:
            store.export(person.id, stream, by=local_user())
    output.emit(
        {"person_id": person.id, "file": str(file)}, f"Wrote all that is held on {person.name} to {file}."
    )
