"""What is kept of a passage's faces until it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from portico.vision.describer import Arrays, Describer
from portico.vision.face import Face


@dataclass(frozen=True, slots=True)
class Evidence:
    """One update of a track, or one photo."""

    description: Arrays
    quality: float  # of the best face
    visible: float  # the largest share of a face that was seen
    eye_distance: float  # the largest, in the source's pixels


def gather_evidence(describer: Describer, faces: Sequence[Face]) -> Evidence:
    """`faces` holds at least one face, best first."""
    return Evidence(
        description=describer.describe(faces),
        quality=float(max(face.quality for face in faces)),
        visible=max(float(face.visible.mean()) for face in faces),
        eye_distance=float(max(face.eye_distance for face in faces)),
    )
