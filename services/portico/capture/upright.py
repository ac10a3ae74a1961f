"""From a decoded frame to the upright, shrunk planes that travel."""

import math
from typing import cast

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange

from portico.settings.cameras import Camera
from portico.vision.face import Picture
from portico.vision.geometry import Box
from portico.vision.view import CloseUp

# Formats whose first plane is 8-bit luma, and whose next two, if any, are U and V.
PLANAR = {"gray", "yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}

_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}
_GREY_CHROMA = 3  # levels by which coding moves a grey picture's U and V from 128
_STRIP_ROWS = 64  # of the shrunk picture; their sums stay in the processor's cache
_HALFWAY = np.array([[-1], [9], [9], [-1]], np.float32) / 16  # cubic interpolation between two lines


class UprightFrame:
    def __init__(self, frame: VideoFrame, pixel_shape: float, camera: Camera) -> None:
        self._frame = frame
        self._planes: dict[int, Picture] = {}
        self._turns = round((camera.rotation - frame.rotation) / 90) % 4  # FFmpeg counts anticlockwise
        # Some recorders store pixels that are twice as wide as tall, and not all of them say so.
        if shape := camera.shape:
            pixel_shape = (1 / shape if self._turns % 2 else shape) * frame.height / frame.width
        width, height = round(frame.width * min(max(pixel_shape, 0.25), 4)), frame.height
        self.source_size = (height, width) if self._turns % 2 else (width, height)
        self.reduction = math.ceil(max(width, height) / camera.longest_side)
        self._size = (max(width // self.reduction & ~1, 2), max(height // self.reduction & ~1, 2))
        self._used = (self._size[0] * self.reduction / max(width, 1), self._size[1] * self.reduction / height)
        self.size = self._size[::-1] if self._turns % 2 else self._size  # width and height of `luma()`
        # What `luma()` shows, in the source's pixels.
        self.box = Box(0, 0, self.size[0] * self.reduction, self.size[1] * self.reduction)

    @property
    def is_keyframe(self) -> bool:
        return self._frame.key_frame

    @property
    def full_range(self) -> bool:
        return self._frame.color_range == ColorRange.JPEG or self._frame.format.name.startswith(
            ("gray", "yuvj")
        )

    def thumbnail(self, cells: int) -> Picture:
        """Luma in `cells` cells along the longer side. Only 36 pixels of each cell are read."""
        width, height = (max(round(side * cells / max(self._size)), 1) for side in self._size)
        samples = cv2.resize(self._stored(0), (3 * width, 3 * height), interpolation=cv2.INTER_LINEAR)
        return self._shrunk(cast(Picture, samples), width, height)

    def luma(self) -> Picture:
        return self._shrunk(self._plane(0), *self._size)

    def chroma(self) -> Picture | None:
        planes = [self._plane(number) for number in range(1, len(self._frame.planes))]
        if all(_is_neutral(plane[::8, ::8]) for plane in planes):
            return None
        return np.stack([self._shrunk(plane, self._size[0] // 2, self._size[1] // 2) for plane in planes])

    def close_up(self, box: Box) -> CloseUp:
        """A part of the upright picture with all of its pixels. `box` is whole, and lies within it."""
        plane = np.rot90(self._plane(0), -self._turns) if self._turns else self._plane(0)
        across, down = plane.shape[1] / self.box.width, plane.shape[0] / self.box.height
        if across == down == 1:
            part = np.ascontiguousarray(plane[box.region])
        else:
            part = np.ascontiguousarray(plane[box.stretched(across, down).region])
            part = cast(Picture, cv2.resize(part, (int(box.width), int(box.height))))
        return CloseUp(int(box.x), int(box.y), part)

    def _plane(self, number: int) -> Picture:
        if number not in self._planes:
            stored = self._stored(number)
            self._planes[number] = _from_one_field(stored) if self._frame.interlaced_frame else stored
        return self._planes[number]

    def _stored(self, number: int) -> Picture:
        """A view of the decoder's own memory, less the odd edge that shrinking leaves over."""
        plane = self._frame.planes[number]
        width = min(round(plane.width * self._used[0]), plane.width)
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        return rows[: round(plane.height * self._used[1]), :width]

    def _shrunk(self, plane: Picture, width: int, height: int) -> Picture:
        picture = _area_means(plane, width, height)
        return cast(Picture, cv2.rotate(picture, _TURNS[self._turns]) if self._turns else picture)


def _area_means(plane: Picture, width: int, height: int) -> Picture:
    """The pixels of OpenCV's INTER_AREA, which has no vector code for a third or a quarter."""
    factor = len(plane) // height
    if factor not in (3, 4) or plane.shape != (factor * height, factor * width) or height <= _STRIP_ROWS:
        return cast(Picture, cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA))
    means = np.empty((height, width), np.uint8)
    for top in range(0, height, _STRIP_ROWS):
        strip = plane[factor * top : factor * (top + _STRIP_ROWS)]
        rows = strip[::factor].astype(np.uint16)
        for row in range(1, factor):
            rows += strip[row::factor]
        first, *others = cv2.split(rows.reshape(len(rows), width, factor))
        cv2.convertScaleAbs(sum(others, first), means[top : top + _STRIP_ROWS], 1 / factor**2)
    return means


def _from_one_field(plane: Picture) -> Picture:
    """FFmpeg's deinterlacers would have to work on every frame, and most frames are not wanted."""
    whole = plane.copy()
    between = cv2.filter2D(plane[::2], -1, _HALFWAY, anchor=(0, 1), borderType=cv2.BORDER_REPLICATE)
    whole[1::2] = between[: len(plane) // 2]
    return whole


def _is_neutral(samples: Picture) -> bool:
    return bool(samples.min() >= 128 - _GREY_CHROMA and samples.max() <= 128 + _GREY_CHROMA)
