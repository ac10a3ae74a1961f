"""The parts of a face that a camera may be left with."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from portico.vision.face import FACE_SIZE, Face, Mask

Part = Literal["whole", "side", "upper", "lower"]
PARTS: tuple[Part, ...] = get_args(Part)

FEATURES = np.s_[32:104, 26:86]  # brows to chin and cheek to cheek; the margin says little of who it is
_NEARLY_WHOLE = 0.85
_ROWS, _COLUMNS = np.indices((FACE_SIZE, FACE_SIZE))
_MASKS: dict[Part, Mask] = {
    "whole": _ROWS >= 0,
    "side": _COLUMNS < 60,  # just past the middle
    "upper": _ROWS < 72,  # down to the tip of the nose
    "lower": _ROWS >= 56,  # below the eyes
}


def visible_share(visible: Mask) -> float:
    return float(visible[FEATURES].mean())


def part_of(visible: Mask) -> Part:
    """The part that a mask of any shape is most like."""
    features = visible[FEATURES]
    if features.mean() >= _NEARLY_WHOLE:
        return "whole"
    top, bottom = (float(half.mean()) for half in np.split(features, 2, axis=0))
    left, right = (float(half.mean()) for half in np.split(features, 2, axis=1))
    if abs(left - right) >= abs(top - bottom):
        return "side"
    return "upper" if top > bottom else "lower"


def cut_to(face: Face, part: Part) -> Face:
    return replace(face, visible=face.visible & _MASKS[part])


def worth(face: Face) -> float:
    """How much a face counts beside others of its track; never quite nothing."""
    return max(face.quality * visible_share(face.visible), 0.05) ** 2
