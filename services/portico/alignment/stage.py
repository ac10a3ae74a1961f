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
    Watch,
)
from portico.packing import pack, unpack
from portico.vision.engine import Engine
from portico.vision.geometry import Box
from portico.vision.tracking.joint import Sight
from portico.vision.tracking.rules import Rules
from portico.vision.tracking.shot import Planes, Shot
from portico.vision.tracking.track import Heading, Report
from portico.vision.tracking.tracker import Tracker, TrackerState


@dataclass
class _Checkpoint:
    last: Tick | None = None  # the latest frame's header
    shape: tuple[int, ...] = ()
    watch: Watch = field(default_factory=Watch)
    tracker: TrackerState = field(default_factory=TrackerState)


class AlignmentStage:
    """The same checkpoint and messages always give the same output."""

    def __init__(self, engine: Engine, checkpoint: bytes | None = None) -> None:
        self._state: _Checkpoint = unpack(checkpoint, _Checkpoint) if checkpoint else _Checkpoint()
        self._tracker = Tracker(engine, self._state.tracker, _rules(self._state.watch))

    def process(self, message: FromCapture, settled: Container[str] = ()) -> list[FromAlignment]:
        """Ticks and ends are passed on, after whatever they close. `settled` tracks need no more faces."""
        left_over = self._close_if_scene_changed(message, settled)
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
        state = self._tracker.state
        return {track.id: track.last.location.box.scaled(state.reduction) for track in state.tracks.values()}

    @property
    def alignments(self) -> Counter[str]:
        """Frames of tracks that were `aligned` or `failed`, since the caller last cleared this."""
        return self._tracker.alignments

    @property
    def tracks_in_view(self) -> set[str]:
        """The open tracks that are not lost from view."""
        return {track.id for track in self._tracker.state.tracks.values() if track.closes_at is None}

    def _close_if_scene_changed(self, message: FromCapture, settled: Container[str]) -> list[FromAlignment]:
        """Positions mean nothing after the source is opened again or changes its size."""
        last = self._state.last
        resized = isinstance(message, Frame) and message.luma.shape != self._state.shape
        if last is None or (message.opening == last.opening and not resized):
            return []
        self._state.last = None
        return self._messages(self._tracker.finish(settled), last)

    def _analyse(self, frame: Frame, settled: Container[str]) -> list[Report]:
        self._state.last, self._state.shape, self._state.watch = (
            Tick(**_header(frame)),
            frame.luma.shape,
            frame.watch,
        )
        self._tracker.state.seed = f"{frame.camera}/{frame.opening}"
        self._tracker.rules = _rules(frame.watch)
        return self._tracker.update(shot_of(frame), settled)

    def _messages(self, reports: list[Report], cause: FromCapture) -> list[FromAlignment]:
        return [self._message(report, cause) for report in reports]

    def _message(self, report: Report, cause: FromCapture) -> TrackUpdate | TrackClosed:
        track, watch, reduction = report.track, self._state.watch, self._tracker.state.reduction
        common: dict[str, Any] = _header(cause) | {
            "track": track.id,
            "number": report.number,
            "started_at": track.first.at,
            "faces": report.faces,
        }
        if not report.closed:
            return TrackUpdate(**common)
        return TrackClosed(
            **common,
            ended_at=track.last.at,
            direction=_direction(track.heading, watch),
            face_width=track.widest * reduction,
            sightings=tuple(_sighting(sight, reduction) for sight in track.sights) if watch.detail else None,
        )


def shot_of(frame: Frame) -> Shot:
    planes = Planes(frame.luma, frame.chroma, frame.full_range)
    return Shot(frame.index, frame.at, planes, frame.changed, frame.reduction)


def _header(message: FromCapture) -> dict[str, Any]:
    return {name: getattr(message, name) for name in ("camera", "opening", "at", "source", "sent_at")}


def _rules(watch: Watch) -> Rules:
    return Rules(watch.zone, watch.min_face, watch.every_frame, watch.detail)


def _direction(heading: Heading, watch: Watch) -> Direction:
    if heading == "unknown":
        return "unknown"
    return "in" if (heading == "approaching") == (watch.approaching == "in") else "out"


def _sighting(sight: Sight, reduction: float) -> Sighting:
    box = sight.location.box.scaled(reduction)
    eyes = (sight.location.landmarks[:2] + 0.5 + 0.5j) * reduction - 0.5 - 0.5j
    left, right = ((round(eye.real, 1), round(eye.imag, 1)) for eye in eyes.tolist())
    x, y, width, height = (round(value, 1) for value in (box.x, box.y, box.width, box.height))
    return Sighting(sight.index, (x, y, width, height), (left, right) if sight.aligned else None)
