"""A recording as messages, with no Redis."""

import time
from collections.abc import Iterator
from pathlib import Path

import av

from portico.bus.messages import FromCapture
from portico.capture.shots import Shot, Timeline
from portico.capture.stage import CaptureStage, watch_of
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
    stage = CaptureStage(name, camera, watch_of(camera, every_frame=every_frame, detail=detail), "file")
    with av.open(str(path)) as video:
        stream = video.streams.video[0]
        stream.thread_count = 1
        timeline = Timeline(start, 1 / float(stream.average_rate), 3600)
        for index, frame in enumerate(video.decode(stream)):
            if message := stage.process(
                Shot(index, timeline.advance(frame.time), time.time(), lambda f=frame: f)
            ):
                yield message
    yield stage.end(time.time())


def check_readable(source) -> None:
    """Raises InputError for a file or folder that cannot be read. Live sources pass."""
