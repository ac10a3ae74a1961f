"""What an embedder is shown where a face could not be seen."""

from dataclasses import replace

import numpy as np

from portico.vision.face import Face, Picture, as_grey
from portico.vision.parts import part_of


def filled(face: Face) -> Picture:
    """The face in grey, with what is unknown made flat: a missing half black, a margin like the rest.

    An invented half is taken for real, and names fewer people. What a flat one does to an embedding is much
    the same for everybody, and the index takes it out again.
    Grey makes a face the same by day and in night mode, and like the samples that set the scale of scores.
    """
    grey = as_grey(face.image)
    flat = round(grey[face.visible].mean()) if part_of(face.visible) == "whole" else 0
    return np.where(face.visible, grey, flat).astype(np.uint8)


def flipped(face: Face) -> Face:
    return replace(face, image=face.image[:, ::-1].copy(), visible=face.visible[:, ::-1].copy())


def mirrored(face: Face) -> Face:
    """What is missing of one side is taken from the other."""
    other = flipped(face)
    image = other.image.copy()
    image[face.visible] = face.image[face.visible]
    return replace(face, image=image, visible=face.visible | other.visible)
