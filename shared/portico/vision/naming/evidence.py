"""What is kept of a passage's faces until it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from portico.vision.describer import Arrays, Describer
from portico.vision.face import Face
from portico.vision.fusion import mosaic
from portico.vision.geometry import Floats
from portico.vision.naming.conditions import CLEAR, clarity_of, measure
from portico.vision.parts import Part, part_of, visible_share, worth

_GOOD_QUALITY = 0.7  # as for a frontal face with 25 pixels between the eyes


@dataclass(frozen=True, slots=True)
class Evidence:
    """One update of a track, or one photo. Quality and size are its best frame's."""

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


def gather_evidence(
    describer: Describer, faces: Sequence[Face], fused: Face | None = None, update: int | None = None
) -> Evidence:
    """`faces` holds at least one face. They, and not the `fused` one, show the camera's conditions."""
    best, plain = max(faces, key=worth), mosaic(faces)
    conditions, face = measure(plain), fused or plain
    clarity = clarity_of(conditions)
    return Evidence(
        # A near face in deep shadow counts for no more than a far one in the light.
        description=describer.describe(replace(face, quality=face.quality * clarity), update),
        part=part_of(face.visible),
        quality=float(best.quality),
        visible=visible_share(face.visible),
        eye_distance=float(best.eye_distance),
        conditions=conditions,
        clarity=clarity,
    )


def clearest(evidence: Sequence[Evidence]) -> Evidence:
    return max(evidence, key=lambda piece: piece.worth)
