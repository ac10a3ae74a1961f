from typing import Annotated

import typer

from portico.cli import output
from portico.cli.records import as_record, local_time
from portico.settings import load_settings
from portico.store import open_store
from portico.store.paging import MAX_PAGE, every


def people(
    search: Annotated[str, typer.Option(help="A part of a name, or an external id.")] = "",
) -> None:
    with open_store(load_settings()) as store:
        everyone = every(lambda cursor: store.people.page(search=search, cursor=cursor, limit=MAX_PAGE))
        output.show(
            map(as_record, everyone),
            {
                "name": lambda person: person["name"],
                "external id": lambda person: person["external_id"],
                "id": lambda person: person["id"],
                "photos": lambda person: person["photo_count"],
                "active": lambda person: person["active"],
                "until": lambda person: local_time(person["active_until"]),
                "last seen": lambda person: local_time(person["last_seen"]),
            },
            empty="Nobody matches." if search else "Nobody is enrolled yet. Try: portico enroll FOLDER",
        )
