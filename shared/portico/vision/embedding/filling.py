"""What an embedder is shown where a face could not be seen."""

from dataclasses import replace

import cv2
import numpy as np

from portico.vision.face import Face, Picture, flipped
from portico.vision.fusion import well_lit
from portico.vision.parts import part_of


def filled(face: Face) -> Picture:
    """The face in grey, with nothing like a feature where it is unknown.

    Invented features are taken for real, and name fewer people. An upper or lower half is compared with
    the same half, so both get plain black. Anything else is compared with a whole face, and gets no new edge.
    Grey makes a face the same by day and in night mode, and like the samples that set the scale of scores.
    """
    grey = well_lit(face).image
    if face.visible.all():
        return grey
    if part_of(face.visible) in ("upper", "lower") or not face.visible.any():
        return grey * face.visible
    hidden = (~face.visible).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(hidden, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    extended: Picture = grey[face.visible][nearest.astype(np.intp) - 1]
    return extended


def mirrored(face: Face) -> Face:
    """What is missing of one side is taken from the other."""
    other = flipped(face)
    image = other.image.copy()
    image[face.visible] = face.image[face.visible]
    return replace(face, image=image, visible=face.visible | other.visible)
