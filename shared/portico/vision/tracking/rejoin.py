"""Is a new piece the rest of a walk that was lost from view? Place must allow it, and the face must agree."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from portico import samples
from portico.vision.engine import Engine
from portico.vision.face import Face, cut_face
from portico.vision.geometry import Floats
from portico.vision.parts import visible_share
from portico.vision.tracking.joint import Sight
from portico.vision.tracking.track import Track

_SPEED = 12  # eye distances a second that a face may cross unseen: 0.75 m/s sideways
_GROWTH = 0.6  # of the logarithm of its size, in a second
_SAMPLE_PEOPLE = 10


def within_reach(track: Track, found: Sight) -> bool:
    gap = found.at - track.last.at
    change = math.log(found.location.unit / track.last.location.unit)
    turned_round = change * track.growth < 0 and track.heading != "unknown"
    allowed_change = 0.15 if turned_round else 0.25 + _GROWTH * gap
    return gap > 0 and _distance(track, found) < 2 + _SPEED * gap and abs(change) < allowed_change


def _distance(track: Track, found: Sight) -> float:
    return abs(found.location.centre - track.last.location.centre) / track.last.location.unit


def likeliest(engine: Engine, face: Face, found: Sight, lost: Iterable[Track]) -> Track | None:
    """The lost track that a piece belongs to, given its best face and its first sight."""
    tracks = [track for track in lost if within_reach(track, found)]
    if not tracks:
        return None
    glance = engine.describer.glance(face)
    margins = [_likeness(engine, glance, track) - _bar(face, found, track) for track in tracks]
    return tracks[int(np.argmax(margins))] if max(margins) > 0 else None


def _likeness(engine: Engine, glance: Floats, track: Track) -> float:
    """From 0 (two strangers) to 1 (two photos of one sample person), whatever the describer."""
    if track.glance is None:
        track.glance = engine.describer.glance(track.portrait)
    strangers, same = _usual_products(engine)
    return (float(glance @ track.glance) - strangers) / (same - strangers)


@lru_cache(maxsize=2)
def _usual_products(engine: Engine) -> tuple[float, float]:
    pairs = samples.photos()[:: samples.PEOPLE // _SAMPLE_PEOPLE, :2]
    faces = [[cut_face(photo, engine.finder.fill(photo)) for photo in pair] for pair in pairs]
    glances = np.array([[engine.describer.glance(face) for face in pair] for pair in faces])
    products = glances[:, 0] @ glances[:, 1].T
    return float(products[~np.eye(len(pairs), dtype=bool)].mean()), float(products.diagonal().mean())


def _bar(face: Face, found: Sight, track: Track) -> float:
    """The likeness that a rejoin needs. Strangers spread by about 0.12.

    Good faces of one person agree well, so more is asked of them. Cut or blurred faces look alike just
    for being so, and rejoin only across a short gap.
    """
    quality = min(face.quality, track.portrait.quality)
    hidden = 1 - visible_share(face.visible & track.portrait.visible)
    per_second = 0.05 + hidden + 0.3 * (1 - quality)
    at_once = 0.33 * quality**2 + 0.5 * hidden
    return at_once + per_second * (found.at - track.last.at) + 0.012 * _distance(track, found)
