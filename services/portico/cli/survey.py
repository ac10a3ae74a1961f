"""A short look at one camera, for `doctor`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from msgspec import structs

from portico.alignment.advice.flaws import Survey
from portico.alignment.advice.surveyor import BRIEF_LOOK, Surveyor
from portico.alignment.stage import AlignmentStage
from portico.bus.messages import Frame, FromCapture
from portico.capture.live import Connection
from portico.capture.raw import RawFrame
from portico.capture.recordings import open_recording
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage, watch_of
from portico.errors import InputError
from portico.vision.engine import Engine

_SMALLEST_FACE = 24  # pixels; looked for whatever `min_face` says, to tell too small from none


@dataclass(frozen=True)
class Look:
    width: int
    height: int
    seen: Survey
    of_source: list[str]  # capture's own advice


def look_at(source: Source, engine: Engine | None, seconds: float, home: Path) -> Look:
    """With no engine, no face is looked for."""
    watch = watch_of(source.camera, detail=True)
    watch = structs.replace(watch, min_face=min(_SMALLEST_FACE, watch.min_face))
    capture = CaptureStage(source.name, source.camera, watch, source.origin)
    faces = _Faces(engine) if engine else None
    reader = Connection(source, Event(), lambda _: None, home=home) if source.live else open_recording(source)
    frames: Iterator[RawFrame] = reader.frames() if isinstance(reader, Connection) else reader.frames(0)
    first, brightness = None, 0.0
    for raw in frames:
        first = first or raw
        message = capture.process(raw, wanted=True)
        if isinstance(message, Frame):
            brightness = float(message.luma.mean())
        if message and faces:
            faces.take(message)
        if raw.at - first.at >= seconds and capture.size:
            break
    if first is None or capture.size is None:
        raise InputError(f"{source.shown} gave no picture")
    seen = Survey()
    if faces:
        faces.take(capture.end(raw.read_at))
        seen = faces.surveyor.survey()
        # Somebody was asked to walk past, so even a picture in which nothing moved may have hidden them.
        seen = replace(seen, faceless_brightness=None if seen.walks else brightness)
    fps = round((raw.index - first.index) / (raw.at - first.at or math.inf), 1)
    return Look(*capture.size, replace(seen, fps=fps), reader.advice)


class _Faces:
    def __init__(self, engine: Engine) -> None:
        self._stage, self.surveyor = AlignmentStage(engine), Surveyor(engine, BRIEF_LOOK)

    def take(self, message: FromCapture) -> None:
        self.surveyor.note(message, self._stage.process(message))
