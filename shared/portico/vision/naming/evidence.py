"""What is kept of a passage's faces until it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from portico.vision.describer import Arrays, Describer
from portico.vision.face import Face
from portico.vision.parts import Part, part_of, visible_share, worth


@dataclass(frozen=True, slots=True)
class Evidence:
    """One update of a track, or one photo. All but the description tells of its best face."""

    description: Arrays
    part: Part
    quality: float
    visible: float  # the share of the face that was seen
    eye_distance: float  # in the source's pixels

    @property
    def partly_hidden(self) -> bool:
        return self.part != "whole"


def gather_evidence(describer: Describer, faces: Sequence[Face]) -> Evidence:
    """`faces` holds at least one face."""
    best = max(faces, key=worth)
    return Evidence(
        description=describer.describe(faces),
        part=part_of(best.visible),
        quality=float(best.quality),
        visible=visible_share(best.visible),
        eye_distance=float(best.eye_distance),
    )


def clearest(evidence: Sequence[Evidence]) -> Evidence:
    return max(evidence, key=lambda piece: piece.quality * piece.visible)
