"""From a decoded frame to the upright, shrunk planes that travel."""

import math
from typing import cast

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange

from portico.vision.face import Picture

# Formats whose first plane is 8-bit luma, and whose next two, if any, are U and V.
_PLANAR = {"gray", "yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}
_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}
_GREY_CHROMA = 3  # levels by which coding moves a grey picture's U and V; skin is 10 or more away


class Planes:
    def __init__(self, frame: VideoFrame, rotation: int, longest_side: int) -> None:
        self.turns = round((rotation - frame.rotation) / 90) % 4  # FFmpeg counts anticlockwise
        if frame.format.name not in _PLANAR and frame.format.name != "nv12":
            frame = frame.reformat(format="yuv420p", threads=1)
        self.frame = frame
        self.reduction = math.ceil(max(frame.width, frame.height) / longest_side)
        self._size = (frame.width // (2 * self.reduction) * 2, frame.height // (2 * self.reduction) * 2)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of `luma()`."""
        return self._size[::-1] if self.turns % 2 else self._size

    @property
    def full_range(self) -> bool:
        return self.frame.color_range == ColorRange.JPEG or self.frame.format.name.startswith(
            ("gray", "yuvj")
        )

    def thumbnail(self, cells: int) -> Picture:
        """Luma in `cells` cells along the longer side. Each is the mean of 36 pixels; the rest are not read."""
        width, height = (max(round(side * cells / max(self._size)), 1) for side in self._size)
        samples = cv2.resize(self._plane(0), (3 * width, 3 * height), interpolation=cv2.INTER_LINEAR)
        return self._upright(cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA))

    def luma(self) -> Picture:
        return self._shrunk(self._plane(0), *self._size)

    def chroma(self) -> Picture | None:
        if self.frame.format.name == "gray":
            return None
        if self.frame.format.name == "nv12":
            self.frame = self.frame.reformat(format="yuv420p", threads=1)
        planes = [self._plane(1), self._plane(2)]
        if all(np.ptp(plane[::8, ::8]) <= 2 * _GREY_CHROMA and _is_neutral(plane) for plane in planes):
            return None
        return np.stack([self._shrunk(plane, self._size[0] // 2, self._size[1] // 2) for plane in planes])

    def _plane(self, number: int) -> Picture:
        """A view of the decoder's own memory, less the odd edge that shrinking leaves over."""
        plane, frame = self.frame.planes[number], self.frame
        width = self._size[0] * self.reduction // round(frame.width / plane.width)
        height = self._size[1] * self.reduction // round(frame.height / plane.height)
        return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:height, :width]

    def _shrunk(self, plane: Picture, width: int, height: int) -> Picture:
        return self._upright(cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA))

    def _upright(self, picture: cv2.typing.MatLike) -> Picture:
        return cast(Picture, cv2.rotate(picture, _TURNS[self.turns]) if self.turns else picture)


def _is_neutral(plane: Picture) -> bool:
    return abs(int(plane[0, 0]) - 128) <= _GREY_CHROMA
