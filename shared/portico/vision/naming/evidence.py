"""What is kept of a passage's faces until it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from portico.vision.describer import Arrays, Describer
from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.mosaic import mosaic
from portico.vision.naming.conditions import CLEAR, clarity_of, measure
from portico.vision.parts import Part, part_of, visible_share, worth

_GOOD_QUALITY = 0.7  # as for a frontal face with 25 pixels between the eyes


@dataclass(frozen=True, slots=True)
class Evidence:
    """One update of a track, or one photo. Part, quality, share and size are its best face's."""

    description: Arrays
    part: Part
    quality: float
    visible: float  # the share of the face that was seen
    eye_distance: float  # in the source's pixels
    conditions: Floats
    clarity: float

    @property
    def worth(self) -> float:
        return self.quality * self.visible * self.clarity

    @property
    def good(self) -> bool:
        """Somebody who is enrolled would hardly fail to match."""
        return self.part == "whole" and self.quality >= _GOOD_QUALITY and self.clarity >= CLEAR


def gather_evidence(describer: Describer, faces: Sequence[Face]) -> Evidence:
    """`faces` holds at least one face."""
    best, conditions = max(faces, key=worth), measure(mosaic(faces))
    return Evidence(
        description=describer.describe(faces),
        part=part_of(best.visible),
        quality=float(best.quality),
        visible=visible_share(best.visible),
        eye_distance=float(best.eye_distance),
        conditions=conditions,
        clarity=clarity_of(conditions),
    )


def clearest(evidence: Sequence[Evidence]) -> Evidence:
    return max(evidence, key=lambda piece: piece.worth)
