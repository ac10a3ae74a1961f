import errno
import sys
from contextlib import suppress
from typing import Annotated

import typer

from portico.cli import output
from portico.cli.workers import unattended
from portico.errors import UnavailableError
from portico.settings import Settings, load_settings
from portico.worker import patiently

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
    settings = listening_on(listen)
    with unattended(settings) as stop:
        from portico.gateway.access import sign_in_link
        from portico.gateway.server import serving

        patiently(lambda: _make_admin_token(settings), stop)
        # An error gets this far only if it was told to stop while it waited, and it has said for what.
        with serving(settings) as gateway, suppress(UnavailableError):
            patiently(gateway.store.check, stop)
            if link or sys.stderr.isatty():  # whoever reads a log should find no way in
                output.say(f"Dashboard: {patiently(lambda: sign_in_link(gateway.settings), stop)}")
            else:
                command = f"portico tokens link --listen {gateway.settings.gateway.listen}"
                output.say(f"Dashboard: {gateway.settings.gateway.url} (sign in with `{command}`)")
            # An endless wait would sleep through a signal that lands on another thread.
            while not stop.wait(0.25):
                pass


def _make_admin_token(settings: Settings) -> None:
    from portico.gateway.access import admin_token

    try:
        admin_token(settings)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UnavailableError(f"cannot write to {settings.home}: {error.strerror}") from None
