"""The alignment stage of one camera: frames in, track messages out."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from portico.bus.messages import (
    Direction,
    End,
    Frame,
    FromAlignment,
    FromCapture,
    Sighting,
    Tick,
    TrackClosed,
    TrackUpdate,
)
from portico.packing import pack, unpack
from portico.vision.engine import Engine
from portico.vision.geometry import Box, Similarity
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.static import StaticFaces
from portico.vision.tracking.track import Heading, Report
from portico.vision.tracking.tracker import Tracker, TrackerState
from portico.vision.tracking.watch import Watch
from portico.vision.view import CloseUp, Tile, View


@dataclass
class _Checkpoint:
    last: Tick | None = None  # the latest frame's header
    tracker: TrackerState = field(default_factory=TrackerState)


class AlignmentStage:
    """The same checkpoint and messages always give the same output."""

    def __init__(self, engine: Engine, checkpoint: bytes | None = None) -> None:
        self._state: _Checkpoint = unpack(checkpoint, _Checkpoint) if checkpoint else _Checkpoint()
        self._tracker = Tracker(engine, self._state.tracker)

    def process(self, message: FromCapture, settled: Container[str] = ()) -> list[FromAlignment]:
        """Ticks and ends are passed on, after whatever they close. `settled` tracks need no more faces."""
        left_over = self._close_if_reopened(message, settled)
        if isinstance(message, Frame):
            return [*left_over, *self._messages(self._analyse(message, settled), message)]
        reports = (
            self._tracker.finish(settled)
            if isinstance(message, End)
            else self._tracker.wait(message.at, settled)
        )
        return [*left_over, *self._messages(reports, message), message]

    def checkpoint(self) -> bytes:
        self._state.tracker = self._tracker.state
        return pack(self._state)

    @property
    def open_tracks(self) -> dict[str, Box]:
        """Each open track's id, and where it was last seen, in the source's pixels."""
        return {track.id: track.last.location.box for track in self._tracker.state.tracks.values()}

    @property
    def alignments(self) -> Counter[str]:
        """Frames of tracks that were `aligned` or `failed`, since the caller last cleared this."""
        return self._tracker.alignments

    @property
    def tracks_in_view(self) -> set[str]:
        """The open tracks that are not lost from view."""
        return {track.id for track in self._tracker.state.tracks.values() if track.closes_at is None}

    def _close_if_reopened(self, message: FromCapture, settled: Container[str]) -> list[FromAlignment]:
        """No walk goes on after the source is opened again."""
        last = self._state.last
        if last is None or message.opening == last.opening:
            return []
        self._state.last = None
        closings = self._messages(self._tracker.finish(settled), last)
        # A camera that reconnects still sees its wall screen. A recording must not depend on the last one.
        state, live = self._tracker.state, last.source == message.source == "live"
        remembered = TrackerState(picture=state.picture, static=StaticFaces(faces=state.static.faces))
        self._tracker.state = remembered if live else TrackerState()
        return closings

    def _analyse(self, frame: Frame, settled: Container[str]) -> list[Report]:
        self._state.last = Tick(**_header(frame))
        self._tracker.state.seed = f"{frame.camera}/{frame.opening}"
        self._tracker.state.watch = frame.watch
        return self._tracker.update(view_of(frame), settled)

    def _messages(self, reports: list[Report], cause: FromCapture) -> list[FromAlignment]:
        return [self._message(report, cause) for report in reports]

    def _message(self, report: Report, cause: FromCapture) -> TrackUpdate | TrackClosed:
        track, watch = report.track, self._tracker.state.watch
        common: dict[str, Any] = _header(cause) | {
            "track": track.id,
            "number": report.number,
            "started_at": track.first.at,
            "faces": report.faces,
            "fused": report.fused,
        }
        if not report.closed:
            return TrackUpdate(**common)
        return TrackClosed(
            **common,
            ended_at=track.last.at,
            direction=_direction(track.heading, watch),
            face_width=track.widest,
            sightings=tuple(map(_sighting, track.observations)) if watch.detail else None,
        )


def overview_of(frame: Frame) -> Tile:
    return Tile(frame.luma, frame.chroma, frame.full_range, Similarity.resizing(1 / frame.reduction))


def view_of(frame: Frame) -> View:
    return View(
        frame.index,
        frame.at,
        overview_of(frame),
        frame.changed,
        tuple(map(CloseUp.decompressed, frame.close_ups)),
        frame.interval,
        frame.noise,
        frame.interframes,
    )


def _header(message: FromCapture) -> dict[str, Any]:
    return {name: getattr(message, name) for name in ("camera", "opening", "at", "source", "sent_at")}


def _direction(heading: Heading, watch: Watch) -> Direction:
    if heading == "unknown":
        return "unknown"
    return "in" if (heading == "approaching") == (watch.approaching == "in") else "out"


def _sighting(seen: Observation) -> Sighting:
    box = seen.location.box
    left, right = ((round(eye.real, 1), round(eye.imag, 1)) for eye in seen.location.landmarks[:2].tolist())
    x, y, width, height = (round(value, 1) for value in (box.x, box.y, box.width, box.height))
    return Sighting(seen.index, (x, y, width, height), (left, right) if seen.aligned else None)
