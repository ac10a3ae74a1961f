"""What a camera sees in a short look, and how it could be placed better."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event

from msgspec.structs import replace

from portico.alignment.stage import AlignmentStage
from portico.bus.messages import Frame, FromAlignment, TrackClosed
from portico.capture.live import Connection
from portico.capture.raw import RawFrame
from portico.capture.recordings import open_recording
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage, watch_of
from portico.errors import InputError
from portico.vision.engine import Engine
from portico.vision.face import EYE_DISTANCE, FACE_WIDTH
from portico.vision.geometry import Box

_SMALLEST_FACE = 24  # pixels; looked for whatever `min_face` says, to tell too small from none
_GOOD_FACE = round(FACE_WIDTH * EYE_DISTANCE)  # a narrower face has to be enlarged to be described
# Rules of thumb, which only choose the advice.
_FEW_FRAMES = 7  # a second
_DARK = 40  # mean grey level
_BRIEF = 0.7  # seconds in view
_WHOLE = 0.8  # of a face's box inside the picture


@dataclass(frozen=True)
class Survey:
    width: int
    height: int
    fps: float
    brightness: float
    reduction: float
    tracks: list[TrackClosed]

    @property
    def face_width(self) -> int | None:
        """The median over tracks of the widest that the face got."""
        return round(statistics.median(track.face_width for track in self.tracks)) if self.tracks else None


def survey(source: Source, engine: Engine | None, seconds: float) -> Survey:
    """With no engine, no face is looked for."""
    watch = replace(
        watch_of(source.camera, detail=True), min_face=min(_SMALLEST_FACE, source.camera.min_face)
    )
    capture = CaptureStage(source.name, source.camera, watch, source.origin)
    alignment = engine and AlignmentStage(engine)
    aligned: list[FromAlignment] = []
    levels, reduction, first = [], 1.0, None
    for raw in _frames(source):
        first = first or raw
        message = capture.process(raw, wanted=True)
        if isinstance(message, Frame):
            levels.append(float(message.luma.mean()))
            reduction = message.reduction
        if message and alignment:
            aligned += [out for out in alignment.process(message) if isinstance(out, TrackClosed)]
        if raw.at - first.at >= seconds and levels:
            break
    if first is None or capture.size is None:
        raise InputError(f"{source.shown} gave no picture")
    aligned += alignment.process(capture.end(raw.read_at)) if alignment else []
    fps = (raw.index - first.index) / (raw.at - first.at or math.inf)
    tracks = [message for message in aligned if isinstance(message, TrackClosed)]
    return Survey(*capture.size, round(fps, 1), statistics.median(levels), reduction, tracks)


def _frames(source: Source) -> Iterator[RawFrame]:
    if source.live:
        return Connection(source, Event(), on_shed=lambda _: None).frames()
    return open_recording(source).frames(0)


def picture_advice(seen: Survey) -> Iterator[str]:
    if seen.fps < _FEW_FRAMES:
        yield "Few frames: set the camera to 10 a second or more."
    if seen.brightness < _DARK:
        yield "The picture is dark: light the faces from the camera's side."


def face_advice(seen: Survey, min_face: int) -> Iterator[str]:
    if (width := seen.face_width) is None:
        yield "No face was seen: walk past while this runs, and check the rotation and the zone."
        return
    if width < min_face:
        yield f"Faces are narrower than min_face ({min_face} px), so they make no passage."
    if width < _GOOD_FACE:
        yield f"Faces are small: move the camera closer or zoom in, until they are {_GOOD_FACE} px wide."
    elif width / seen.reduction < _GOOD_FACE:
        yield f"Faces are shrunk to {width / seen.reduction:.0f} px: raise longest_side, or zoom in."
    if statistics.median(track.ended_at - track.started_at for track in seen.tracks) < _BRIEF:
        yield "Faces are in view only briefly: aim the camera along the way that people walk."
    picture = Box(0, 0, seen.width, seen.height)
    if statistics.median(_most_shown(track, picture) for track in seen.tracks) < _WHOLE:
        yield "The picture's edge cuts most faces: aim at them, since whole ones are named more often."


def _most_shown(track: TrackClosed, picture: Box) -> float:
    boxes = [Box(*sighting.box) for sighting in track.sightings or ()]
    return max((box.shared_area(picture) / box.area for box in boxes), default=1)
