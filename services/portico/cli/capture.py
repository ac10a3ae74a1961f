import logging
from typing import Annotated

import typer

from portico.capture.sources import parse_sources
from portico.cli.workers import Metrics, working


def _timestamp(text: str) -> float:
    from portico.cli.records import parse_time  # it loads the database's libraries

    return parse_time(text).timestamp()


Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME=]SOURCE...",
        help="A video file, folder of frames, RTSP or HTTP URL, or device. Default: the settings' cameras.",
    ),
]
Realtime = Annotated[bool, typer.Option("--realtime", help="Play files at the pace of a camera.")]
StartTime = Annotated[
    float | None,
    typer.Option(
        metavar="TIME",
        parser=_timestamp,
        help="When the recording began, such as 2027-01-31T09:30: local time, or UTC with a Z.",
    ),
]
EveryFrame = Annotated[bool, typer.Option("--every-frame", help="Analyse and align every frame.")]
Detail = Annotated[bool, typer.Option("--detail", help="Add candidates and frames to each passage.")]


def capture(
    sources: Sources = None,
    realtime: Realtime = False,
    start_time: StartTime = None,
    every_frame: EveryFrame = False,
    detail: Detail = False,
    metrics: Metrics = None,
    may_idle: Annotated[
        bool, typer.Option("--may-idle", help="With no camera set, wait to be stopped instead of failing.")
    ] = False,
) -> None:
    """Run a capture worker. It exits when its files end, unless it has cameras too."""
    with working(metrics) as (settings, stop):
        if may_idle and not (sources or any(camera.source for camera in settings.cameras.values())):
            logging.getLogger(__name__).warning(
                "no camera is set: add one to portico.toml, then restart this"
            )
            while not stop.wait(0.5):
                pass  # a wait with no time-out would sleep through a signal that another thread received
            return
        from portico.capture import worker
        from portico.capture.clips import check_readable

        chosen = parse_sources(sources or [], settings.cameras)
        for source in chosen:
            check_readable(source)
        options = {"realtime": realtime, "every_frame": every_frame, "detail": detail}
        if not worker.capture(chosen, settings, stop, start_time=start_time, **options):
            raise typer.Exit(1)
