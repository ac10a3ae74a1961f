"""Is a new piece the rest of a walk that was lost from view? Place must allow it, and the face must agree."""

from functools import cached_property

import numpy as np

from portico import samples
from portico.vision.engine import Engine
from portico.vision.face import Face, cut_face
from portico.vision.geometry import Floats
from portico.vision.tracking.joint import Sight
from portico.vision.tracking.track import Track

_SPEED = 12  # eye distances a second that a face may cross unseen: 0.75 m/s sideways
_GROWTH = 0.6  # of the logarithm of its size, in a second
_SAMPLE_PEOPLE = 10
# Where the bar lies between two strangers' likeness (0) and that of two photos of one sample person (1).
_BAR, _BAR_PER_HIDDEN_SHARE = 0.27, 0.9


def within_reach(lost: Sight, growth: float, found: Sight) -> bool:
    """`growth` is how the logarithm of the face's size changed before it was lost."""
    gap = found.at - lost.at
    change = float(np.log(found.location.unit / lost.location.unit))
    turned_round = change * growth < 0 and abs(growth) > 0.2
    distance = abs(found.location.centre - lost.location.centre) / lost.location.unit
    return (
        gap > 0
        and distance < 2 + _SPEED * gap
        and abs(change) < 0.25 + (0 if turned_round else _GROWTH * gap)
    )


class Appearance:
    """Likeness on a scale that comes from the sample faces, and so suits any describer."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def likeliest(self, face: Face, tracks: list[Track]) -> Track | None:
        """The track that this face belongs to, if any."""
        if not tracks:
            return None
        glance = self._engine.describer.glance(face)
        margins = [self._margin(face, glance, track) for track in tracks]
        return tracks[int(np.argmax(margins))] if max(margins) > 0 else None

    def _margin(self, face: Face, glance: Floats, track: Track) -> float:
        if track.glance is None:
            track.glance = self._engine.describer.glance(track.portrait)
        strangers, same = self._scale
        likeness = (float(glance @ track.glance) - strangers) / (same - strangers)
        # Faces that lack the same part look more alike than they are.
        both_lack = float(np.mean(~(face.visible | track.portrait.visible)))
        return likeness - _BAR - _BAR_PER_HIDDEN_SHARE * both_lack

    @cached_property
    def _scale(self) -> tuple[float, float]:
        pairs = []
        for photos in samples.photos()[:: samples.PEOPLE // _SAMPLE_PEOPLE, :2]:
            faces = [cut_face(photo, self._engine.finder.fill(photo)) for photo in photos]
            pairs.append([self._engine.describer.glance(face) for face in faces])
        glances = np.array(pairs)
        likeness = glances[:, 0] @ glances[:, 1].T
        return float(likeness[~np.eye(len(pairs), dtype=bool)].mean()), float(likeness.diagonal().mean())
