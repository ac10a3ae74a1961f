"""What the commands of the workers share."""

from threading import Event
from typing import Annotated

import typer

from portico.metrics import serve_metrics
from portico.settings import Settings, load_settings
from portico.worker import stop_signal

Metrics = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics there.")]


def start_worker(metrics: str | None) -> tuple[Settings, Event]:
    """Call it before the slow imports, so that a signal during them is a request to stop too."""
    stop = stop_signal()
    settings = load_settings(workers={"metrics": metrics} if metrics else None)
    serve_metrics(settings.workers.metrics)
    return settings, stop
