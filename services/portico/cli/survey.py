"""What a camera sees in a short look, and how it could be placed better."""

import math
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from threading import Event

from msgspec.structs import replace

from portico.alignment.stage import AlignmentStage
from portico.bus.messages import Frame, FromAlignment, TrackClosed, TrackMessage
from portico.capture.live import Connection
from portico.capture.raw import RawFrame
from portico.capture.recordings import open_recording
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage, watch_of
from portico.errors import InputError
from portico.store.cameras import POOR_SHARE
from portico.vision.engine import Engine
from portico.vision.face import EYE_DISTANCE, FACE_WIDTH
from portico.vision.geometry import Box
from portico.vision.mosaic import mosaic
from portico.vision.naming.conditions import CLEAR, clarity_of, measure

_SMALLEST_FACE = 24  # pixels; looked for whatever `min_face` says, to tell too small from none
_GOOD_FACE = round(FACE_WIDTH * EYE_DISTANCE)  # a narrower face has to be enlarged to be described
# Rules of thumb, which only choose the advice.
_FEW_FRAMES = 7  # a second
_DARK = 40  # mean grey level
_BRIEF = 0.7  # seconds in view
_WHOLE = 0.8  # of a face's box inside the picture
FOR_CLEAR_FACES = "light the faces from the camera's side, and check its focus, lens and bit rate"


@dataclass(frozen=True)
class Survey:
    width: int
    height: int
    fps: float
    brightness: float
    tracks: list[TrackClosed]
    clarities: list[float]  # the best of each track that had an aligned face

    @property
    def face_width(self) -> int | None:
        """The median over tracks of the widest that the face got."""
        return round(statistics.median(track.face_width for track in self.tracks)) if self.tracks else None

    @property
    def poor_faces(self) -> int:
        return sum(clarity < CLEAR for clarity in self.clarities)


def survey(source: Source, engine: Engine | None, seconds: float) -> Survey:
    """With no engine, no face is looked for."""
    watch = replace(
        watch_of(source.camera, detail=True), min_face=min(_SMALLEST_FACE, source.camera.min_face)
    )
    capture = CaptureStage(source.name, source.camera, watch, source.origin)
    alignment = engine and AlignmentStage(engine)
    aligned: list[TrackClosed] = []
    clarities: dict[str, float] = {}
    levels, first = [], None
    for raw in _frames(source):
        first = first or raw
        message = capture.process(raw, wanted=True)
        if isinstance(message, Frame):
            levels.append(float(message.luma.mean()))
        if message and alignment:
            aligned += _closed(alignment.process(message), clarities)
        if raw.at - first.at >= seconds and levels:
            break
    if first is None or capture.size is None:
        raise InputError(f"{source.shown} gave no picture")
    aligned += _closed(alignment.process(capture.end(raw.read_at)), clarities) if alignment else []
    fps = (raw.index - first.index) / (raw.at - first.at or math.inf)
    brightness = statistics.median(levels)
    return Survey(*capture.size, round(fps, 1), brightness, aligned, list(clarities.values()))


def _closed(messages: Iterable[FromAlignment], clarities: dict[str, float]) -> Iterator[TrackClosed]:
    """Notes each track's best clarity on the way, so that a long look need not keep its faces."""
    for message in messages:
        if isinstance(message, TrackMessage) and message.faces:
            clarity = clarity_of(measure(mosaic(message.faces)))
            clarities[message.track] = max(clarity, clarities.get(message.track, 0))
        if isinstance(message, TrackClosed):
            yield message


def _frames(source: Source) -> Iterator[RawFrame]:
    if source.live:
        return Connection(source, Event(), on_shed=lambda _: None).frames()
    return open_recording(source).frames(0)


def picture_advice(seen: Survey) -> Iterator[str]:
    if seen.fps < _FEW_FRAMES:
        yield "Few frames: set the camera to 10 a second or more."


def face_advice(seen: Survey, min_face: int) -> Iterator[str]:
    if (width := seen.face_width) is None:
        yield "No face was seen: walk past while this runs, and check the rotation and the zone."
        if seen.brightness < _DARK:  # only a hint: a clear face in a dark picture is a good one
            yield "The picture is dark, which may hide them: light the faces from the camera's side."
        return
    if width < min_face:
        yield f"Faces are narrower than min_face ({min_face} px), so they make no passage."
    if width < _GOOD_FACE:
        yield f"Faces are small: move the camera closer or zoom in, until they are {_GOOD_FACE} px wide."
    if seen.poor_faces > POOR_SHARE * len(seen.tracks):
        poor = f"{seen.poor_faces} of {len(seen.tracks)}"
        yield f"Faces are too grainy or blurred to judge ({poor}): {FOR_CLEAR_FACES}."
    if statistics.median(track.ended_at - track.started_at for track in seen.tracks) < _BRIEF:
        yield "Faces are in view only briefly: aim the camera along the way that people walk."
    picture = Box(0, 0, seen.width, seen.height)
    if statistics.median(_most_shown(track, picture) for track in seen.tracks) < _WHOLE:
        yield "The picture's edge cuts most faces: aim at them, since whole ones are named more often."


def _most_shown(track: TrackClosed, picture: Box) -> float:
    boxes = [Box(*sighting.box) for sighting in track.sightings or ()]
    return max((box.shared_area(picture) / box.area for box in boxes), default=1)
