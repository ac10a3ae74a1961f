"""One camera's tracker: predict, detect, match, spawn, confirm, report, prune.

A track that has been reported is never merged or split. Any break ends a tracklet, and the next tracklet
joins a lost track, or starts its own, before anything is reported of it.
"""

import math
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field, replace

from portico.vision.engine import Engine
from portico.vision.face import Location
from portico.vision.finding.landmarks import Detection, surest_of_each
from portico.vision.fusion import mosaic
from portico.vision.geometry import Box
from portico.vision.tracking.association import associate
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.reidentification import reidentify
from portico.vision.tracking.search import FaceSearch
from portico.vision.tracking.smoothing import smooth
from portico.vision.tracking.static import LONGEST_STILL, StaticFaces
from portico.vision.tracking.track import Report, Track
from portico.vision.tracking.tracklet import PROOF, Tracklet
from portico.vision.tracking.watch import Watch
from portico.vision.view import View

_LINGER = 0.3  # seconds for which a missed face is looked for where it should be
_WAIT_IF_OCCLUDED = 2.5  # seconds for which a lost track may be re-identified
_WAIT_IF_GONE = 1.0  # the same for one lost at the picture's edge, where walks end
_SURELY_FACE = 2.0  # a logit; a new face needs more proof than one that is followed
_MAX_TRACKLETS = 32


@dataclass
class TrackerState:
    """All that a tracker remembers, as plain data."""

    seed: str = ""  # makes its ids differ from every other tracker's
    watch: Watch = field(default_factory=Watch)
    picture: Box | None = None
    tracklets: list[Tracklet] = field(default_factory=list)
    tracks: dict[str, Track] = field(default_factory=dict)
    search: FaceSearch = field(default_factory=FaceSearch)
    static: StaticFaces = field(default_factory=StaticFaces)


class Tracker:
    def __init__(self, engine: Engine, state: TrackerState | None = None, proof: float = PROOF) -> None:
        """`proof` is the seconds for which a face must be seen to make a track."""
        self.state = state or TrackerState()
        self.alignments: Counter[str] = Counter()
        self._engine, self._proof = engine, proof

    def update(self, view: View, settled: Container[str] = ()) -> list[Report]:
        """`settled` tracks are followed, but no more of their faces are reported."""
        self._take_in_scene(view)
        predictions = self._predict(view)
        detections = self._detect(view, predictions)
        unmatched = self._match(view, detections)
        self._spawn(view, unmatched)
        self._confirm()
        return [*self._report(view.at, settled), *self._prune(view.at)]

    def wait(self, at: float, settled: Container[str] = ()) -> list[Report]:
        """Time passes, and nothing changes. Faces that were in view are still there; lost tracks close."""
        self._hold_still(at)
        self._confirm()
        return [*self._report(at, settled), *self._prune(at)]

    def finish(self, settled: Container[str] = ()) -> list[Report]:
        """Close every track. Static faces are remembered, since the camera may only have gone unwatched."""
        for tracklet in self.state.tracklets:
            tracklet.missed_since = tracklet.last.at
        reports = self.wait(math.inf, settled)
        self.state = replace(self.state, tracklets=[], tracks={}, search=FaceSearch())
        return reports

    def _take_in_scene(self, view: View) -> None:
        """A camera that changes its resolution still shows the same scene, so walks go on."""
        state, before = self.state, self.state.picture or view.box
        if before != view.box:
            across, down = view.box.width / before.width, view.box.height / before.height
            for tracklet in state.tracklets:
                tracklet.rescale(across, down)
            for track in state.tracks.values():
                track.rescale(across, down)
            state.search, state.static = FaceSearch(), state.static.rescaled(across, down)
        state.picture = view.box
        state.static.learn(view, [track.last.location.box for track in state.tracks.values()])

    def _predict(self, view: View) -> list[Location]:
        if not view.changed:
            self._hold_still(view.at)
        return [tracklet.motion.predict(view.at) for tracklet in self.state.tracklets]

    def _hold_still(self, at: float) -> None:
        for tracklet in self.state.tracklets:
            if tracklet.missed_since is None:
                tracklet.motion = tracklet.motion.stopped(at)

    def _detect(self, view: View, predictions: list[Location]) -> list[Detection]:
        state, finder = self.state, self._engine.finder
        followed = finder.follow(view, predictions)
        known = [detection.location for detection in followed]
        lost = [track.last.location.box for track in self._lost_tracks()]
        proposals = state.search.propose(finder, view, state.watch, known, lost)
        return [found.centred(view) for found in surest_of_each(followed + finder.confirm(view, proposals))]

    def _match(self, view: View, detections: list[Detection]) -> list[Detection]:
        """Returns the detections that continue no tracklet."""
        matches = associate(self.state.tracklets, detections, view.at)
        for index, tracklet in matches.items():
            self._record(tracklet, tracklet.extend(view, detections[index]))
            self._keep_pixels(tracklet, view, detections[index])
            if track := self._track_of(tracklet):
                track.follow(tracklet)
            elif tracklet.first.location.holds(tracklet.last.location) and self.state.static.explain(
                view, detections[index]
            ):
                self._end(tracklet)
        self._mark_missed(view, [tracklet.last.location for tracklet in matches.values()])
        return [detection for index, detection in enumerate(detections) if index not in matches]

    def _mark_missed(self, view: View, taken: list[Location]) -> None:
        for tracklet in [each for each in self.state.tracklets if each.last.index != view.index]:
            if tracklet.missed_since is None:
                tracklet.missed_since = view.at
            expected = tracklet.motion.predict(view.at)
            if tracklet.track is None and any(place.holds(expected) for place in taken):
                self._end(tracklet)  # another has its face, so it would only make a second passage

    def _spawn(self, view: View, detections: list[Detection]) -> None:
        state = self.state
        for found in detections:
            wanted = found.is_face > _SURELY_FACE and found.location.box.width >= state.watch.narrowest
            if wanted and len(state.tracklets) < _MAX_TRACKLETS and not state.static.explain(view, found):
                state.tracklets.append(Tracklet.start(view, found, state.static.suspect(found)))
                self._keep_pixels(state.tracklets[-1], view, found)

    def _keep_pixels(self, tracklet: Tracklet, view: View, detection: Detection) -> None:
        if self.state.watch.in_zone(detection.location, view.box):
            track = self._track_of(tracklet)
            tracklet.keep_if_good(view, detection, track.pacing.least_merit if track else 0)

    def _confirm(self) -> None:
        for tracklet in self.state.tracklets:
            if tracklet.track is None and tracklet.is_person(self.state.watch.min_face, self._proof):
                self._join_or_start_track(tracklet)

    def _join_or_start_track(self, tracklet: Tracklet) -> None:
        if track := reidentify(self._engine, tracklet, self._lost_tracks()):
            for earlier in self.state.tracklets:
                if earlier.track == track.id:
                    self._end(earlier)
            tracklet.resume(track.motion)
        else:
            track = Track.start(self.state.seed, tracklet)
            self.state.tracks[track.id] = track
        tracklet.track = track.id
        track.follow(tracklet)

    def _report(self, at: float, settled: Container[str]) -> list[Report]:
        return [report for each in self.state.tracklets if (report := self._report_if_due(each, at, settled))]

    def _report_if_due(self, tracklet: Tracklet, at: float, settled: Container[str]) -> Report | None:
        track = self._track_of(tracklet)
        if track is None or not track.pacing.is_due(tracklet, at):
            return None
        best, tracklet.best = [seen for seen in tracklet.smoothed_best() if seen.aligned], []
        if not best:
            return None
        faces, fused = tuple(seen.face() for seen in best), tracklet.burst.fused()
        track.portrait, track.descriptor = fused or mosaic(faces), None
        track.pacing.note_update(best[0].merit, tracklet.last.at)
        if track.id in settled:
            return None
        track.reports += 1
        return Report(track, track.reports - 1, faces, closed=False, fused=fused)

    def _prune(self, at: float) -> list[Report]:
        for tracklet in self.state.tracklets:
            track = self._track_of(tracklet)
            if tracklet.missed_since is not None and at - tracklet.missed_since >= _LINGER:
                wait = _WAIT_IF_GONE if tracklet.near_edge else _WAIT_IF_OCCLUDED
                self._end(tracklet, closes_at=tracklet.missed_since + wait)
            elif at - (track.last_move if track else tracklet.first).at > LONGEST_STILL:
                self._end(tracklet, closes_at=at)
        over = [
            track
            for track in self.state.tracks.values()
            if track.closes_at is not None and at >= track.closes_at
        ]
        for track in over:
            self.state.static.remember_if_static(self.state.tracks.pop(track.id), track.closes_at or at)
        return [Report(track, track.reports, (), closed=True) for track in over]

    def _end(self, tracklet: Tracklet, closes_at: float | None = None) -> None:
        self.state.tracklets = [other for other in self.state.tracklets if other is not tracklet]
        if track := self._track_of(tracklet):
            self._record(tracklet, smooth(tracklet.observations))
            track.closes_at = closes_at

    def _record(self, tracklet: Tracklet, observations: list[Observation]) -> None:
        if track := self._track_of(tracklet):
            self.alignments.update("aligned" if seen.aligned else "failed" for seen in observations)
            if self.state.watch.detail:
                track.record(observations)

    def _track_of(self, tracklet: Tracklet) -> Track | None:
        return None if tracklet.track is None else self.state.tracks[tracklet.track]

    def _lost_tracks(self) -> list[Track]:
        in_view = {tracklet.track for tracklet in self.state.tracklets if tracklet.missed_since is None}
        return [track for track in self.state.tracks.values() if track.id not in in_view]
