from datetime import UTC, datetime
from typing import Annotated

import typer

from portico.capture.sources import parse_sources
from portico.cli.capture import Detail, EveryFrame, Realtime, Sources, StartTime
from portico.cli.workers import Metrics
from portico.logs import never_blocking_stderr
from portico.settings import load_settings
from portico.watchdog import ending_with_any_thread
from portico.worker import stop_signal

Listen = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        help="Where the dashboard is served. With files only, this starts it, and it stays until Ctrl-C.",
    ),
]


def run(
    sources: Sources = None,
    realtime: Realtime = False,
    start_time: StartTime = None,
    every_frame: EveryFrame = False,
    detail: Detail = False,
    metrics: Metrics = None,
    listen: Listen = None,
) -> None:
    """Run the whole pipeline and print its events. With files only, it exits when the last passage is out."""
    from portico.capture.clips import check_readable
    from portico.cli.supervisor import Plan, supervise
    from portico.engines import load_engine

    settings = load_settings(workers={"metrics": metrics} if metrics else None)
    chosen = parse_sources(sources or [], settings.cameras)
    for source in chosen:
        check_readable(source)
    load_engine(settings)  # any download happens here, once
    flags = {"--realtime": realtime, "--every-frame": every_frame, "--detail": detail}
    capture_options = [flag for flag, given in flags.items() if given]
    if start_time is not None:
        capture_options += ["--start-time", datetime.fromtimestamp(start_time, UTC).isoformat()]
    with never_blocking_stderr(), ending_with_any_thread():
        status = supervise(Plan(chosen, capture_options, listen), settings, stop_signal())
    if status:
        raise typer.Exit(status)
