"""Re-identification: is a new tracklet the rest of a walk that was lost from view?

The worse its place and size fit that walk, the more alike the engine must find the two faces.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from portico import samples
from portico.vision.engine import Engine
from portico.vision.face import Face, cut_face
from portico.vision.naming.conditions import clarity_of, measure
from portico.vision.parts import visible_share
from portico.vision.tracking.track import Track
from portico.vision.tracking.tracklet import BEST, Tracklet

_MOST_COST = 9.0  # of the motion, for a track to be compared at all
_STOPPED = (
    3.0  # eye distances; so near where it was lost it is compared anyway, since the walker may have stopped
)
# Similarity runs from 0, for two strangers, to 1, for two photos of one sample person.
_BAR_BY_COST = (3, 6, 10), (0.05, 0.3, 0.65)  # above the real crowd's impostors, by day and by night
_BAR_IF_SHARP = 0.3  # two and a half times the spread of strangers; sharp faces of one person pass easily
_BAR_BY_CLARITY = (0.8, 0.9), (0, 0.4)  # so do small ones that are clear; it parts ten pairs of samples
_PER_HIDDEN = 2  # cut faces look alike just for being cut, so half faces need twice as much
_DOUBT = 0.2  # this near the bar, one face of each says too little
_PATIENCE = 0.6  # seconds for which a tracklet in doubt gathers faces: four at the usual rate
_SAMPLE_PEOPLE = 10


def reidentify(engine: Engine, tracklet: Tracklet, lost: Sequence[Track], at: float) -> Track | None:
    """The lost track that a tracklet continues. If that cannot be told yet, it is left `in_doubt`."""
    if not tracklet.in_doubt:
        margins = _margins(engine, tracklet, lost, faces=1)
        if max(margins.values(), default=0) < _DOUBT:
            tracklet.in_doubt = [track for track, margin in margins.items() if margin > -_DOUBT]
    if tracklet.in_doubt:
        if tracklet.missed_since is None and at - tracklet.first.at < _PATIENCE:
            return None
        margins = _margins(engine, tracklet, [track for track in lost if track.id in tracklet.in_doubt], BEST)
        tracklet.in_doubt = []
    passing = (track for track in lost if margins.get(track.id, 0) > 0)
    return max(passing, key=lambda track: margins[track.id], default=None)


def _margins(engine: Engine, tracklet: Tracklet, lost: Sequence[Track], faces: int) -> dict[str, float]:
    """By how much each track within reach passes its bar, going by so many faces of each."""
    near = [
        (track, cost)
        for track in lost
        if track.last.at < tracklet.first.at
        if (cost := _cost(tracklet, track)) < _MOST_COST
        or track.last.location.distance(tracklet.first.location) < _STOPPED
    ]
    if not near:
        return {}
    describe, (strangers, same) = engine.describer.descriptor, _usual_products(engine)
    own = tracklet.portraits()[:faces]
    descriptor = np.mean([describe(face) for face in own], axis=0)
    margins = {}
    for track, cost in near:
        track.descriptors += map(describe, track.portraits[len(track.descriptors) : faces])
        similarity = (float(np.mean(track.descriptors @ descriptor)) - strangers) / (same - strangers)
        margins[track.id] = similarity - _bar(cost, own[0], track.portraits[0])
    return margins


def _cost(tracklet: Tracklet, track: Track) -> float:
    """The track may have coasted on while the tracklet began."""
    found = next((seen for seen in tracklet.observations if seen.at >= track.motion.at), tracklet.last)
    return track.motion.cost(found.location, found.error, max(found.at, track.motion.at))


def _bar(cost: float, one: Face, other: Face) -> float:
    by_motion = float(np.interp(cost, *_BAR_BY_COST))
    by_quality = _BAR_IF_SHARP * min(one.quality, other.quality) ** 4
    hidden = 1 - visible_share(one.visible & other.visible)
    by_clarity = float(np.interp(min(clarity_of(measure(face)) for face in (one, other)), *_BAR_BY_CLARITY))
    return max(max(by_motion, by_quality) * (1 + _PER_HIDDEN * hidden), by_clarity)


@lru_cache(maxsize=2)
def _usual_products(engine: Engine) -> tuple[float, float]:
    """Of two strangers' descriptors, and of one person's: they put every describer on one scale."""
    pairs = samples.photos()[:: samples.PEOPLE // _SAMPLE_PEOPLE, :2]
    faces = [[cut_face(photo, engine.finder.fill(photo)) for photo in pair] for pair in pairs]
    descriptors = np.array([[engine.describer.descriptor(face) for face in pair] for pair in faces])
    products = descriptors[:, 0] @ descriptors[:, 1].T
    return float(products[~np.eye(len(pairs), dtype=bool)].mean()), float(products.diagonal().mean())
