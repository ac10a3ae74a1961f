"""Re-identification: is a new tracklet the rest of a walk that was lost from view?

The worse its place and size fit that walk, the more alike the engine must find the two faces.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from portico import samples
from portico.vision.engine import Engine
from portico.vision.face import Face, Location, cut_face
from portico.vision.naming.conditions import clarity_of, measure
from portico.vision.parts import visible_share
from portico.vision.tracking.track import Track
from portico.vision.tracking.tracklet import Tracklet

_MOST_COST = 9.0  # of the motion, for a track to be compared at all
# People stop, so a face near the place and of about the size of a lost one is compared anyway.
_STOPPED, _SAME_SIZE = 3.0, 0.75  # eye distances, and a ratio
# Similarity runs from 0, for two strangers, to 1, for two photos of one sample person.
_BAR_BY_COST = (3, 6, 10), (0.05, 0.3, 0.65)  # above the real crowd's impostors, by day and by night
_BAR_IF_SHARP = 0.3  # two and a half times the spread of strangers; sharp faces of one person pass easily
_BAR_BY_CLARITY = (0.8, 0.9), (0, 0.4)  # so do small ones that are clear; it parts ten pairs of samples
_PER_HIDDEN = 2  # cut faces look alike just for being cut, so half faces need twice as much
_SAMPLE_PEOPLE = 10


def reidentify(engine: Engine, tracklet: Tracklet, lost: Sequence[Track]) -> Track | None:
    """The lost track that a tracklet continues: the one that passes its bar by most."""
    first = tracklet.first
    costs = [
        (track, track.motion.cost(first.location, first.error, max(first.at, track.motion.at)))
        for track in lost
        if track.last.at < first.at
    ]
    near = [(track, cost) for track, cost in costs if cost < _MOST_COST or _stopped(track, first.location)]
    if not near:
        return None
    face, (strangers, same) = tracklet.portrait(), _usual_products(engine)
    descriptor, margins = engine.describer.descriptor(face), []
    for track, cost in near:
        if track.descriptor is None:
            track.descriptor = engine.describer.descriptor(track.portrait)
        similarity = (float(track.descriptor @ descriptor) - strangers) / (same - strangers)
        margins.append(similarity - _bar(cost, face, track.portrait))
    return near[int(np.argmax(margins))][0] if max(margins) > 0 else None


def _stopped(track: Track, found: Location) -> bool:
    lost = track.last.location
    return lost.distance(found) < _STOPPED and _SAME_SIZE < found.unit / lost.unit < 1 / _SAME_SIZE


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
