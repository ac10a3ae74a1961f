"""One camera's tracker: which pieces are people, which belong together, and when to report their faces.

A track that has been reported is never merged or split. Any break ends a piece, and the next piece joins
a lost track, or starts its own, before anything is reported of it.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

from portico.vision.engine import Engine
from portico.vision.face import Face, Location
from portico.vision.finding.edges import EdgeBuffer
from portico.vision.geometry import Box
from portico.vision.tracking.follower import Match, follow
from portico.vision.tracking.joint import Sight, align_jointly
from portico.vision.tracking.piece import Piece
from portico.vision.tracking.rejoin import likeliest, within_reach
from portico.vision.tracking.rules import Rules
from portico.vision.tracking.scenery import Scenery
from portico.vision.tracking.shot import Shot
from portico.vision.tracking.track import Report, Track

_SEARCH_EVERY = 0.25  # seconds
_SEARCH_WHILE_FOLLOWING = 0.38  # the same while every known face is in view
_LINGER = 0.3  # seconds for which a missed face is looked for where it should be
_WAIT_IF_HIDDEN = 2.5  # seconds for which a lost track may be rejoined
_WAIT_IF_GONE = 1.0  # the same for one lost at the picture's edge, where walks end
_LONGEST_STILL = 1200.0  # seconds without a move, after which a track was a new poster
_MAX_PIECES = 32
_MIN_SIGHTS = 3
_LONGEST_PROOF = 4.0  # seconds that those sights may take, at one refresh frame a second


@dataclass
class TrackerState:
    """All that a tracker remembers, as plain data."""

    seed: str = ""  # makes its ids differ from every other tracker's
    reduction: float = 1
    searched_at: float = -math.inf
    unsearched: tuple[Box, ...] = ()  # what changed in the last frame, if that was not searched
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

    def update(self, shot: Shot, settled: Container[str] = ()) -> list[Report]:
        """`settled` tracks are followed, but no more of their faces are reported."""
        self.state.reduction = shot.reduction
        self.state.scenery.learn(shot)
        self._follow(shot)
        for piece in self.state.pieces:
            if piece.track is None and piece.missed_since is None and self._counts(piece):
                self._assign(piece)
        reports = [self._report(piece, shot.at, settled) for piece in self.state.pieces]
        return [*filter(None, reports), *self.wait(shot.at, settled)]

    def wait(self, at: float, settled: Container[str] = ()) -> list[Report]:
        """Time passes. Faces that were in view are still there; lost tracks close."""
        reports = []
        for piece in list(self.state.pieces):
            if piece.missed_since is not None and at - piece.missed_since >= _LINGER:
                reports.append(self._report(piece, at, settled))
                self._end(piece, piece.missed_since + (_WAIT_IF_GONE if piece.near_edge else _WAIT_IF_HIDDEN))
            elif at - piece.last_move.at > _LONGEST_STILL:
                self._end(piece, closes_at=at)
        for track in list(self.state.tracks.values()):
            if self._is_over(track, at):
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
        matches = follow(self._engine.finder, shot, self.state.pieces, self._search(shot))
        for piece in self.state.pieces:
            piece.missed_since = shot.at if piece.missed_since is None else piece.missed_since
        for match in matches:
            if match.piece:
                self._extend(match.piece, shot, match)
            elif len(self.state.pieces) < _MAX_PIECES:
                self._spawn(shot, match)

    def _spawn(self, shot: Shot, match: Match) -> None:
        """Somebody who has long stood still looks like scenery, so near a lost track that is followed."""
        location, scenery = match.reading.location, self.state.scenery
        if location.box.width < self.rules.narrowest(shot):
            return
        is_scenery = scenery.recognises(shot, location)
        piece = Piece.start(shot, match.reading, scenery.poster_at(location))
        if not is_scenery or any(within_reach(track, piece.first) for track in self._lost_tracks()):
            self.state.pieces.append(piece)
            self._extend(piece, shot, match)

    def _search(self, shot: Shot) -> list[Location]:
        """Where the picture changed; in a still picture, wherever a face may have been overlooked."""
        state = self.state
        following = state.pieces and all(piece.missed_since is None for piece in state.pieces)
        pause = _SEARCH_WHILE_FOLLOWING if following else _SEARCH_EVERY
        if not self.rules.every_frame and shot.at - state.searched_at < pause:
            state.unsearched = shot.changed
            return []
        lost = tuple(track.last.location.box for track in self._lost_tracks())
        regions, state.unsearched = shot.changed or state.unsearched + lost, ()
        if not regions:
            return []
        state.searched_at = shot.at
        known = [piece.expected(shot.at) for piece in state.pieces if piece.missed_since is None]
        return self._engine.finder.search(shot.grey, regions, self.rules.narrowest(shot), known, state.edges)

    def _extend(self, piece: Piece, shot: Shot, match: Match) -> None:
        location = match.reading.location
        self._record(piece, piece.extend(shot, match.reading, match.window, match.likeness))
        track = self.state.tracks.get(piece.track or "")
        if track:
            track.reach(piece.last, piece.widest)
        elif piece.count > 1 and self.state.scenery.recognises(shot, location):
            piece.poster = location
            if piece.count > _MIN_SIGHTS:
                self._end(piece)
        if self.rules.in_zone(location, shot):
            piece.consider(shot, match.reading, track.least_wanted if track else 0)

    def _counts(self, piece: Piece) -> bool:
        wide_enough = piece.widest * self.state.reduction >= self.rules.min_face
        return piece.count >= _MIN_SIGHTS and wide_enough and bool(piece.kept)

    def _assign(self, piece: Piece) -> None:
        """A lifeless piece starts no track, and gets one try at rejoining one."""
        alive = piece.shows_life()
        if not alive and piece.count > _MIN_SIGHTS:
            return
        portrait = piece.portrait(self.state.reduction)
        track = likeliest(self._engine, portrait, piece.first, self._lost_tracks())
        if track is None and alive:
            track = self._new_track(piece, portrait)
        if track:
            for earlier in [other for other in self.state.pieces if other.track == track.id]:
                self._end(earlier)
            piece.track, track.closes_at = track.id, None
            track.reach(piece.last, piece.widest)

    def _new_track(self, piece: Piece, portrait: Face) -> Track:
        centre = piece.first.location.centre
        birth = f"{self.state.seed}/{piece.first.index}/{centre.real:.0f},{centre.imag:.0f}"
        track = Track(hashlib.sha256(birth.encode()).hexdigest()[:24], piece.first, piece.last, portrait)
        self.state.tracks[track.id] = track
        return track

    def _lost_tracks(self) -> list[Track]:
        in_view = {piece.track for piece in self.state.pieces if piece.missed_since is None}
        return [track for track in self.state.tracks.values() if track.id not in in_view]

    def _is_over(self, track: Track, at: float) -> bool:
        """Not while a piece that began in time may yet prove to be this track's."""
        if track.closes_at is None or at < track.closes_at:
            return False
        young = [piece.first for piece in self.state.pieces if piece.count < _MIN_SIGHTS]
        awaited = any(first.at <= track.closes_at and within_reach(track, first) for first in young)
        return not awaited or at > track.closes_at + _LONGEST_PROOF

    def _report(self, piece: Piece, at: float, settled: Container[str]) -> Report | None:
        if piece.track is None:
            return None
        track = self.state.tracks[piece.track]
        if not piece.kept or not track.wants(
            worth := piece.kept[0].worth, at, piece.missed_since is not None
        ):
            return None
        # A settled track sends nothing, and needs only its portrait renewed.
        faces = piece.faces(self.state.reduction, at_most=1 if track.id in settled else None)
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

    def _end(self, piece: Piece, closes_at: float | None = None) -> None:
        self.state.pieces = [other for other in self.state.pieces if other is not piece]
        if piece.track is not None:
            self._record(piece, align_jointly(piece.sights))
            self.state.tracks[piece.track].closes_at = closes_at

    def _record(self, piece: Piece, sights: list[Sight]) -> None:
        if piece.track is None:
            return
        self.alignments.update("aligned" if sight.aligned else "failed" for sight in sights)
        if self.rules.detail:
            self.state.tracks[piece.track].record(sights)
