"""A frame as the tracker takes it: grey throughout, with colour made only where a face is kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import cv2
import numpy as np

from portico.vision.face import FACE_SIZE, Location, Picture, shrink
from portico.vision.geometry import Box, Similarity

_MARGIN = 12  # in the aligned face's pixels; joint alignment may yet move the face this far
_CORNERS = np.array([0, 1, 1j, 1 + 1j]) * (FACE_SIZE + 2 * _MARGIN) - _MARGIN * (1 + 1j)


@dataclass(frozen=True, slots=True)
class Patch:
    """The part of a frame that holds one face."""

    picture: Picture
    frame_to_patch: Similarity


@dataclass(frozen=True)
class Shot:
    index: int
    at: float
    grey: Picture
    changed: tuple[Box, ...]
    chroma: Picture | None = None  # (2, height / 2, width / 2): U and V
    full_range: bool = True
    reduction: float = 1  # source pixels for each pixel here

    @classmethod
    def of(cls, picture: Picture, index: int, at: float) -> Self:
        everything = (Box(0, 0, picture.shape[1], picture.shape[0]),)
        if picture.ndim == 2:
            return cls(index, at, picture, everything)
        grey, v, u = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
        return cls(index, at, cast(Picture, grey), everything, np.stack([u[::2, ::2], v[::2, ::2]]))

    @cached_property
    def small(self) -> tuple[Picture, Similarity]:
        return shrink(self.grey, 0.25)

    def patch(self, location: Location) -> Patch:
        face_to_frame = location.face_to_frame
        corners = face_to_frame(_CORNERS)
        left, top = (max(int(axis.min()) // 2 * 2, 0) for axis in (corners.real, corners.imag))
        right, bottom = (int(axis.max()) // 2 * 2 + 2 for axis in (corners.real, corners.imag))
        picture = self._colour(left, top, right, bottom)
        frame_to_patch = Similarity(1, -complex(left, top))
        if (step := int(face_to_frame.scale)) > 1:
            picture, to_small = shrink(picture, 1 / step)
            frame_to_patch = frame_to_patch.then(to_small)
        return Patch(picture, frame_to_patch)

    def _colour(self, left: int, top: int, right: int, bottom: int) -> Picture:
        luma = self.grey[top:bottom, left:right]
        if not self.full_range:
            luma = cast(Picture, cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219))
        if self.chroma is None:
            return luma.copy()
        planes = self.chroma[:, top // 2 : bottom // 2, left // 2 : right // 2]
        u, v = (cv2.resize(plane, luma.shape[::-1]) for plane in planes)
        return cast(Picture, cv2.cvtColor(cv2.merge([luma, v, u]), cv2.COLOR_YCrCb2BGR))
