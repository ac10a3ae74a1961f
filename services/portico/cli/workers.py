"""What the commands of the workers share."""

import logging
import os
import time
from threading import Event, Thread
from typing import Annotated

import typer

from portico.metrics import serve_metrics
from portico.settings import Settings, load_settings
from portico.worker import stop_signal

_STOP_SECONDS = 9.5

Metrics = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics there.")]


def start_worker(metrics: str | None) -> tuple[Settings, Event]:
    """Call it before the slow imports, so that a signal during them is a request to stop too."""
    stop = stop_signal()
    Thread(target=_enforce, args=[stop], daemon=True).start()
    settings = load_settings(workers={"metrics": metrics} if metrics else None)
    serve_metrics(settings.workers.metrics)
    return settings, stop


def _enforce(stop: Event) -> None:
    """Even a worker in a download or a long wait ends in time. Its work survives any sudden end."""
    stop.wait()
    time.sleep(_STOP_SECONDS)
    logging.getLogger(__name__).error("did not finish within %s s of being told to stop", _STOP_SECONDS)
    os._exit(1)
