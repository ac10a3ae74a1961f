"""A frame as the tracker takes it: grey throughout, with colour made only for a face that is reported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import cv2
import numpy as np

from portico.vision.face import FACE_SIZE, Location, Picture, shrink
from portico.vision.geometry import Box, Similarity

_MARGIN = 6  # in the aligned face's pixels; joint alignment may yet move the face this far
_CORNERS = np.array([0, 1, 1j, 1 + 1j]) * (FACE_SIZE + 2 * _MARGIN) - _MARGIN * (1 + 1j)


@dataclass(frozen=True, slots=True)
class Planes:
    luma: Picture
    chroma: Picture | None = None  # (2, height / 2, width / 2): U and V
    full_range: bool = True  # False where luma spans 16 to 235

    @classmethod
    def of(cls, picture: Picture) -> Self:
        if picture.ndim == 2:
            return cls(picture)
        luma, v, u = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
        return cls(cast(Picture, luma), np.stack([u[::2, ::2], v[::2, ::2]]))

    def picture(self) -> Picture:
        luma = self.luma
        if not self.full_range:
            luma = cast(Picture, cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219))
        if self.chroma is None:
            return luma
        u, v = (cv2.resize(plane, luma.shape[::-1]) for plane in self.chroma)
        return cast(Picture, cv2.cvtColor(cv2.merge([luma, v, u]), cv2.COLOR_YCrCb2BGR))


@dataclass(frozen=True, slots=True)
class Patch:
    """The part of a frame that holds one face."""

    planes: Planes
    frame_to_patch: Similarity


@dataclass(frozen=True)
class Shot:
    index: int
    at: float
    planes: Planes
    changed: tuple[Box, ...]
    reduction: float = 1  # source pixels for each pixel here

    @classmethod
    def of(cls, picture: Picture, index: int, at: float) -> Self:
        return cls(index, at, Planes.of(picture), (Box(0, 0, picture.shape[1], picture.shape[0]),))

    @property
    def grey(self) -> Picture:
        return self.planes.luma

    @cached_property
    def small(self) -> tuple[Picture, Similarity]:
        return shrink(self.grey, 0.25)

    def patch(self, location: Location) -> Patch:
        corners = location.face_to_frame(_CORNERS)
        left, top = (max(int(axis.min()) // 2, 0) for axis in (corners.real, corners.imag))
        right, bottom = (int(axis.max()) // 2 + 2 for axis in (corners.real, corners.imag))
        scale = 1 / max(int(location.face_to_frame.scale), 1)
        luma, to_small = shrink(self.grey[2 * top : 2 * bottom, 2 * left : 2 * right], scale)
        chroma = self.planes.chroma
        if chroma is not None:
            chroma = np.stack([shrink(plane, scale)[0] for plane in chroma[:, top:bottom, left:right]])
        frame_to_patch = Similarity(1, -2 * complex(left, top)).then(to_small)
        return Patch(Planes(luma, chroma, self.planes.full_range), frame_to_patch)
