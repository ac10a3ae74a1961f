"""The aligned face: what alignment produces and recognition consumes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.geometry import Box, Points, Similarity

Picture = NDArray[np.uint8]  # (height, width) grey, or (height, width, 3) BGR
Mask = NDArray[np.bool_]

FACE_SIZE = 112
# Where ArcFace-style embedders expect the eyes, the nose tip and the mouth corners, picture's left first.
LANDMARKS: Points = np.array([38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j])
EYE_DISTANCE = float(abs(LANDMARKS[1] - LANDMARKS[0]))
FACE_WIDTH, FACE_HEIGHT = 2.1, 2.8  # in eye distances: cheek to cheek, and forehead to chin
_FIT_TO_LANDMARKS = np.linalg.pinv(np.column_stack([LANDMARKS, np.ones(5)]))  # least squares, solved once
_CENTRE = complex(56, 51.6 + 0.4 * EYE_DISTANCE)


@dataclass(frozen=True, slots=True)
class Face:
    image: Picture  # FACE_SIZE square, framed by LANDMARKS; pixels that are not `visible` mean nothing
    visible: Mask  # FACE_SIZE square: inside the picture, and not behind something
    quality: float  # 0 to 1, from resolution, pose and sureness of alignment; `visible` is not part of it
    eye_distance: float  # in the source's pixels


@dataclass(frozen=True)
class Location:
    """Where a face lies in a picture."""

    landmarks: Points  # (5,), in the order of LANDMARKS; they may lie outside the picture

    @cached_property
    def face_to_frame(self) -> Similarity:
        return Similarity(*(_FIT_TO_LANDMARKS @ self.landmarks).tolist())

    @cached_property
    def unit(self) -> float:
        """The distance between the eyes, were the face to look straight ahead."""
        return self.face_to_frame.scale * EYE_DISTANCE

    @cached_property
    def centre(self) -> complex:
        return self.face_to_frame.factor * _CENTRE + self.face_to_frame.shift

    @property
    def box(self) -> Box:
        width, height = FACE_WIDTH * self.unit, FACE_HEIGHT * self.unit
        return Box(self.centre.real - width / 2, self.centre.imag - height / 2, width, height)

    def distance(self, other: "Location") -> float:
        """How far the landmarks lie from these on average, in eye distances."""
        return float(np.abs(other.landmarks - self.landmarks).sum()) / len(LANDMARKS) / self.unit

    def rescaled(self, across: float, down: float) -> "Location":
        """In a picture of another size. The face keeps its shape."""
        centre = complex(self.centre.real * across, self.centre.imag * down)
        return Location(centre + (self.landmarks - self.centre) * math.sqrt(across * down))

    def holds(self, other: "Location") -> bool:
        """Whether `other` lies so near that it must be this face, or a part of it."""
        return abs(other.centre - self.centre) < 0.9 * self.unit and other.unit < 2 * self.unit


def flipped(face: Face) -> Face:
    return replace(face, image=face.image[:, ::-1].copy(), visible=face.visible[:, ::-1].copy())


def as_grey(picture: Picture) -> Picture:
    return picture if picture.ndim == 2 else cast(Picture, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def shrink(picture: Picture, scale: float) -> tuple[Picture, Similarity]:
    """A smaller picture without aliasing, and the transform into it."""
    height, width = picture.shape[:2]
    scale = max(scale, 1 / min(height, width))
    to_small = Similarity.resizing(scale)
    # Area averaging is fast only for halving; what is left is small enough to interpolate.
    while scale <= 0.5:
        picture = cast(Picture, cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        scale *= 2
    return cast(Picture, cv2.resize(picture, None, fx=scale, fy=scale)), to_small


def warp(picture: Picture, frame_to_crop: Similarity, size: int) -> Picture:
    """Cut a square out of `picture`, smoothed first where shrinking would alias."""
    if (halvings := int(math.log2(1.2 / frame_to_crop.scale))) > 0:
        corners = frame_to_crop.inverse()(np.array([0, size, size * 1j, size * (1 + 1j)])).tolist()
        xs, ys = [max(int(z.real), 0) for z in corners], [max(int(z.imag), 0) for z in corners]
        region = picture[min(ys) : max(ys) + 2, min(xs) : max(xs) + 2]
        if min(region.shape[:2]) >> halvings:
            picture, to_small = shrink(region, 0.5**halvings)
            frame_to_crop = (
                to_small.inverse().then(Similarity(1, complex(min(xs), min(ys)))).then(frame_to_crop)
            )
    crop = cv2.warpAffine(picture, frame_to_crop.matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)
    return cast(Picture, crop)


def inside(shape: tuple[int, ...], frame_to_crop: Similarity, size: int) -> Mask:
    """Which pixels of a square crop come from within a picture of this shape."""
    height, width = shape[:2]
    corners = frame_to_crop(np.array([0, width - 1, complex(width - 1, height - 1), (height - 1) * 1j]))
    outline = np.rint(corners.view(np.float64).reshape(4, 2)).astype(np.int32)
    mask = np.zeros((size, size), np.uint8)
    cv2.fillConvexPoly(mask, outline, 1)
    return mask.view(np.bool_)


def cut_face(picture: Picture, location: Location) -> Face:
    face_to_frame = location.face_to_frame
    frame_to_face = face_to_frame.inverse()
    eye_distance = face_to_frame.scale * EYE_DISTANCE
    return Face(
        image=warp(picture, frame_to_face, FACE_SIZE),
        visible=inside(picture.shape, frame_to_face, FACE_SIZE),
        quality=min(eye_distance / EYE_DISTANCE, 1),
        eye_distance=eye_distance,
    )
