"""What an embedder is shown where a face could not be seen."""

from dataclasses import replace

import cv2
import numpy as np

from portico.vision.face import Face, Picture
from portico.vision.parts import part_of


def filled(face: Face) -> Picture:
    """The face in grey, its unknown parts as bright as the rest.

    A flat fill names more people than a plausible one, whose invented features are taken for real.
    Grey makes a face the same by day and in night mode, and like the samples that set the scale of scores.
    """
    grey = face.image if face.image.ndim == 2 else cv2.cvtColor(face.image, cv2.COLOR_BGR2GRAY)
    brightness = (
        round(cv2.mean(grey, face.visible.view(np.uint8))[0]) if part_of(face.visible) == "whole" else 0
    )
    return np.where(face.visible, grey, brightness).astype(np.uint8)


def flipped(face: Face) -> Face:
    return replace(face, image=face.image[:, ::-1].copy(), visible=face.visible[:, ::-1].copy())


def mirrored(face: Face) -> Face:
    """What is missing of one side is taken from the other."""
    other = flipped(face)
    image = other.image.copy()
    image[face.visible] = face.image[face.visible]
    return replace(face, image=image, visible=face.visible | other.visible)
