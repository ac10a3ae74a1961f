import sys
from typing import Annotated

import typer

from portico.cli import output
from portico.settings import load_settings
from portico.worker import patiently, stop_signal


def serve(
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to serve. Default: 127.0.0.1:8080.")
    ] = None,
    link: Annotated[
        bool, typer.Option("--link", help="Print a sign-in link even if this is not a terminal.")
    ] = False,
) -> None:
    stop = stop_signal()
    from portico.gateway.access import sign_in_link
    from portico.gateway.server import serving

    with serving(load_settings(gateway=None if listen is None else {"listen": listen})) as gateway:
        patiently(gateway.store.check, stop)
        if link or sys.stderr.isatty():  # whoever reads a log should find no way in
            output.say(f"Dashboard: {sign_in_link(gateway.settings)}")
        else:
            output.say(f"Dashboard: {gateway.settings.gateway.url} (sign in with `portico tokens link`)")
        while not stop.wait(0.25):  # an endless wait sleeps through a signal that lands on another thread
            pass
