"""What the commands that run until they are stopped have in common."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Annotated

import typer

from portico.logs import never_blocking_stderr
from portico.metrics import serve_metrics
from portico.settings import Settings, load_settings
from portico.watchdog import abort, ending_if_stuck, ending_with_any_thread
from portico.worker import stop_signal

_STOP_SECONDS = 9.5

Metrics = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics there.")]


@contextmanager
def unattended(settings: Settings) -> Iterator[Event]:
    """Gives the event that a signal sets. Enter it before the slow imports, so that none is missed."""
    with never_blocking_stderr(), ending_with_any_thread(), ending_if_stuck(settings.workers.hang_seconds):
        stop = stop_signal()
        Thread(target=_enforce, args=[stop], daemon=True).start()
        yield stop


@contextmanager
def working(metrics: str | None) -> Iterator[tuple[Settings, Event]]:
    settings = load_settings(workers={"metrics": metrics} if metrics else None)
    with unattended(settings) as stop:
        serve_metrics(settings.workers.metrics)
        yield settings, stop


def _enforce(stop: Event) -> None:
    """Even a worker in a download or a long wait ends in time."""
    stop.wait()
    time.sleep(_STOP_SECONDS)
    abort(f"did not finish within {_STOP_SECONDS} s of being told to stop")
