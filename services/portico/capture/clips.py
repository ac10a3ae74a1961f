"""A recording as messages, with no Redis."""

import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from portico.bus.messages import FromCapture
from portico.capture.recordings import open_recording
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage, watch_of
from portico.errors import InputError
from portico.settings.cameras import Camera


def read_clip(
    path: Path | str,
    camera: Camera | None = None,
    *,
    name: str = "clip",
    every_frame: bool = False,
    detail: bool = False,
    start: float = 0,
) -> Iterator[FromCapture]:
    """What capture sends for a video file or a folder of frames. The last message is an `End`."""
    camera = camera or Camera()
    recording = open_recording(Source(name, "folder" if Path(path).is_dir() else "file", str(path), camera))
    watch = watch_of(camera, every_frame=every_frame, detail=detail)
    stage = CaptureStage(name, camera, watch, "file")
    for jumps, stretch in groupby(recording.frames(start, stage=stage), lambda _: recording.jumps):
        if jumps:
            yield stage.end(time.time())
            stage.reopen()
        yield from filter(None, map(stage.process, stretch))
    yield stage.end(time.time(), recording.flaw)


def check_readable(source: Source) -> None:
    """Raises for a file or folder that has no first frame. A camera that is down is no error."""
    if not source.live:
        recording = open_recording(source)
        if not any(raw.decode() for raw in recording.frames(0)):
            raise InputError(f"{source.shown} is {recording.flaw}")
