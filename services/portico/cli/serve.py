import sys
from typing import Annotated

import typer

from portico.cli import output
from portico.settings import Settings, load_settings
from portico.worker import patiently, stop_signal

Listen = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Where the gateway serves. Default: 127.0.0.1:8080.")
]


def listening_on(listen: str | None) -> Settings:
    return load_settings(gateway=None if listen is None else {"listen": listen})


def serve(
    listen: Listen = None,
    link: Annotated[
        bool, typer.Option("--link", help="Print a sign-in link even if this is not a terminal.")
    ] = False,
) -> None:
    stop = stop_signal()
    from portico.gateway.access import sign_in_link
    from portico.gateway.server import serving

    with serving(listening_on(listen)) as gateway:
        patiently(gateway.store.check, stop)
        if link or sys.stderr.isatty():  # whoever reads a log should find no way in
            output.say(f"Dashboard: {sign_in_link(gateway.settings)}")
        else:
            command = f"portico tokens link --listen {gateway.settings.gateway.listen}"
            output.say(f"Dashboard: {gateway.settings.gateway.url} (sign in with `{command}`)")
        while not stop.wait(0.25):  # an endless wait sleeps through a signal that lands on another thread
            pass
