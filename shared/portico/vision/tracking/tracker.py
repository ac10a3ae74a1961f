"""One camera's tracker: which pieces are people, which belong together, and when to report their faces.

A track that has been reported is never merged or split. Any break ends a piece, and the next piece joins
a lost track, or starts its own, before anything is reported of it.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

import cv2
import numpy as np

from portico.vision.engine import Engine
from portico.vision.face import Face, Location
from portico.vision.finding.edges import EdgeBuffer
from portico.vision.tracking.follower import MAX_PIECES, follow
from portico.vision.tracking.joint import Sight, align_jointly
from portico.vision.tracking.piece import Piece
from portico.vision.tracking.rejoin import Appearance, within_reach
from portico.vision.tracking.scenery import Scenery
from portico.vision.tracking.shot import Shot
from portico.vision.tracking.track import Report, Track

_SEARCH_EVERY = 0.25  # seconds
_LINGER = 0.3  # seconds for which a missed face is looked for where it should be
_WAIT_IF_HIDDEN = 2.5  # seconds for which a lost track may be rejoined
_WAIT_IF_GONE = 1.0  # the same for one lost at the picture's edge, where walks end
_MIN_SIGHTS = 3
_MIN_FOLLOWED = 32  # pixels of the analysed picture; a narrower face is too poor to follow
_MOVED, _LEFT_THE_WALL = 0.3, 1.5  # eye distances
_STOOD = 1.0  # seconds after which a motionless face that is not scenery is a person


@dataclass(frozen=True, slots=True)
class Rules:
    zone: tuple[tuple[float, float], ...] = ()  # a polygon in shares of width and height
    min_face: float = 40  # source pixels
    every_frame: bool = False
    detail: bool = False


@dataclass
class TrackerState:
    """All that a tracker remembers, as plain data."""

    seed: str = ""  # makes its ids differ from every other tracker's
    reduction: float = 1
    searched_at: float = -math.inf
    pieces: list[Piece] = field(default_factory=list)
    tracks: dict[str, Track] = field(default_factory=dict)
    scenery: Scenery = field(default_factory=Scenery)
    edges: EdgeBuffer = field(default_factory=EdgeBuffer)


class Tracker:
    def __init__(self, engine: Engine, state: TrackerState | None = None, rules: Rules | None = None) -> None:
        self.state = state or TrackerState()
        self.rules = rules or Rules()
        self.alignments: Counter[str] = Counter()
        self._engine = engine
        self._appearance = Appearance(engine)

    def update(self, shot: Shot, settled: Container[str] = ()) -> list[Report]:
        """`settled` tracks are followed, but no more of their faces are reported."""
        self.state.reduction = shot.reduction
        self.state.scenery.learn(shot)
        self._follow(shot)
        for piece in self.state.pieces:
            if piece.track is None and piece.missed_since is None and self._is_person(piece, shot):
                self._assign(piece)
        reports = [self._report(piece, shot.at, settled) for piece in self.state.pieces]
        return [*filter(None, reports), *self.wait(shot.at, settled)]

    def wait(self, at: float, settled: Container[str] = ()) -> list[Report]:
        """Time passes. Faces that were in view are still there; lost tracks close."""
        reports = []
        for piece in list(self.state.pieces):
            if piece.missed_since is not None and at - piece.missed_since >= _LINGER:
                reports.append(self._report(piece, at, settled, ending=True))
                self._end(piece)
        for track in list(self.state.tracks.values()):
            if track.closes_at is not None and at >= track.closes_at and not self._awaited(track, at):
                reports.append(Report(self.state.tracks.pop(track.id), track.reports, (), closed=True))
        return [*filter(None, reports)]

    def finish(self, settled: Container[str] = ()) -> list[Report]:
        """Close every track, and forget the scene."""
        for piece in self.state.pieces:
            piece.missed_since = piece.last.at
        reports = self.wait(math.inf, settled)
        self.state = TrackerState(self.state.seed, self.state.reduction)
        return reports

    def _follow(self, shot: Shot) -> None:
        pieces = self.state.pieces
        matches = follow(self._engine.finder, shot, pieces, self._search(shot))
        for piece in pieces:
            piece.missed_since = shot.at if piece.missed_since is None else piece.missed_since
        for match in matches:
            if (found := match.piece) is None:
                if len(pieces) >= MAX_PIECES or match.reading.location.box.width < self._narrowest(shot):
                    continue
                pieces.append(found := Piece.start(shot, match.reading))
            self._record(found, found.extend(shot, match.reading, match.window, match.likeness))
            if found.track is None and not found.scenery:
                found.scenery = self.state.scenery.shows(shot, match.reading.location)
            if self._in_zone(match.reading.location, shot):
                track = self.state.tracks.get(found.track or "")
                found.consider(shot, match.reading, track.least_wanted if track else 0)

    def _search(self, shot: Shot) -> list[Location]:
        due = self.rules.every_frame or shot.at - self.state.searched_at >= _SEARCH_EVERY
        if not (due and shot.changed):
            return []
        self.state.searched_at = shot.at
        known = [piece.expected(shot.at) for piece in self.state.pieces if piece.missed_since is None]
        return self._engine.finder.search(
            shot.grey, shot.changed, self._narrowest(shot), known, self.state.edges
        )

    def _narrowest(self, shot: Shot) -> float:
        """Faces are followed from a little before they are wide enough to count."""
        return max(0.85 * self.rules.min_face / shot.reduction, min(_MIN_FOLLOWED, self.rules.min_face))

    def _in_zone(self, location: Location, shot: Shot) -> bool:
        if not self.rules.zone:
            return True
        height, width = shot.grey.shape
        # A cut face counts by the point of the picture that is nearest to its middle.
        x, y = np.clip([location.centre.real / width, location.centre.imag / height], 0.01, 0.99)
        return cv2.pointPolygonTest(np.array(self.rules.zone, np.float32), (x, y), False) >= 0

    def _is_person(self, piece: Piece, shot: Shot) -> bool:
        if piece.count < _MIN_SIGHTS or not piece.kept or piece.widest * shot.reduction < self.rules.min_face:
            return False
        if piece.scenery:
            return piece.travel > _LEFT_THE_WALL
        return piece.travel > _MOVED or shot.at - piece.first.at >= _STOOD

    def _assign(self, piece: Piece) -> None:
        portrait = piece.portrait(self.state.reduction)
        track = self._lost_track_of(piece, portrait)
        if track is None:
            centre = piece.first.location.centre
            birth = f"{self.state.seed}/{piece.first.index}/{centre.real:.0f},{centre.imag:.0f}"
            track = Track(hashlib.sha256(birth.encode()).hexdigest()[:24], piece.first, piece.last, portrait)
            self.state.tracks[track.id] = track
        for earlier in [other for other in self.state.pieces if other.track == track.id]:
            self._end(earlier)
        piece.track, track.closes_at = track.id, None

    def _lost_track_of(self, piece: Piece, face: Face) -> Track | None:
        in_view = {other.track for other in self.state.pieces if other.missed_since is None}
        lost = [track for track in self.state.tracks.values() if track.id not in in_view]
        return self._appearance.likeliest(face, piece.first, lost)

    def _awaited(self, track: Track, at: float) -> bool:
        """A piece that began in time may yet prove to be this track's."""
        return any(
            piece.track is None
            and at - piece.first.at < _STOOD + _LINGER
            and within_reach(track, piece.first)
            for piece in self.state.pieces
        )

    def _report(
        self, piece: Piece, at: float, settled: Container[str], ending: bool = False
    ) -> Report | None:
        if piece.track is None:
            return None
        track = self.state.tracks[piece.track]
        track.last, track.widest = piece.last, max(track.widest, piece.widest)
        if not piece.kept or not track.wants(worth := piece.kept[0].worth, at, ending):
            return None
        faces = piece.faces(self.state.reduction)
        piece.kept = []
        if not faces:
            return None
        track.remember(faces[0], worth)
        track.reported_at, track.best_reported = piece.last.at, max(track.best_reported, worth)
        # The pace is kept even when nothing is sent, so that tracking never depends on when a track settled.
        track.updates += 1
        if track.id in settled:
            return None
        track.reports += 1
        return Report(track, track.reports - 1, tuple(faces), closed=False)

    def _end(self, piece: Piece) -> None:
        self.state.pieces = [other for other in self.state.pieces if other is not piece]
        if piece.track is not None:
            self._record(piece, align_jointly(piece.sights))
            wait = _WAIT_IF_GONE if piece.at_edge else _WAIT_IF_HIDDEN
            self.state.tracks[piece.track].closes_at = (piece.missed_since or 0) + wait

    def _record(self, piece: Piece, sights: list[Sight]) -> None:
        if piece.track is None:
            return
        self.alignments.update("aligned" if sight.aligned else "failed" for sight in sights)
        if self.rules.detail:
            self.state.tracks[piece.track].record(sights)
