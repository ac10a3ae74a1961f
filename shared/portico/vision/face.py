"""The aligned face: what alignment produces and recognition consumes."""

from dataclasses import dataclass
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


@dataclass(frozen=True, slots=True)
class Face:
    image: Picture  # FACE_SIZE square, framed by LANDMARKS; pixels that are not `visible` mean nothing
    visible: Mask  # FACE_SIZE square: inside the picture, and not behind something
    quality: float  # 0 to 1, from resolution, pose and sureness of alignment; `visible` is not part of it
    eye_distance: float  # in the source's pixels


@dataclass(frozen=True, slots=True)
class Location:
    """Where a face lies in a picture."""

    landmarks: Points  # (5,), in the order of LANDMARKS; they may lie outside the picture

    @property
    def face_to_frame(self) -> Similarity:
        return Similarity.fit(LANDMARKS, self.landmarks)

    @property
    def box(self) -> Box:
        """Forehead to chin: 2.1 by 2.8 eye distances."""
        face_to_frame = self.face_to_frame
        unit = face_to_frame.scale * EYE_DISTANCE
        centre = face_to_frame.factor * complex(56, 51.6 + 0.4 * EYE_DISTANCE) + face_to_frame.shift
        return Box(centre.real - 1.05 * unit, centre.imag - 1.4 * unit, 2.1 * unit, 2.8 * unit)


def warp(picture: Picture, frame_to_crop: Similarity, size: int) -> Picture:
    """Cut a square out of `picture`, smoothed first where shrinking would alias."""
    step = int(0.75 / frame_to_crop.scale)
    if step > 1:
        corners = frame_to_crop.inverse()(np.array([0, size, size * 1j, size * (1 + 1j)]))
        left, top = (max(int(axis.min()) - step, 0) for axis in (corners.real, corners.imag))
        right, bottom = (max(int(axis.max()) + 2 * step, 0) for axis in (corners.real, corners.imag))
        region = picture[top:bottom, left:right]
        if min(region.shape[:2]) >= step:
            picture = cast(
                Picture, cv2.resize(region, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
            )
            small_to_frame = Similarity(step, complex(left, top) + (step - 1) / 2 * (1 + 1j))
            frame_to_crop = small_to_frame.then(frame_to_crop)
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
