"""Training photos, model-labelled by YuNet while the face is still whole."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from portico.engines.yunet import YuNet
from portico.vision.face import EYE_DISTANCE, LANDMARKS, Location, Picture, warp
from portico.vision.geometry import Points, Similarity

MIRRORED = [1, 0, 2, 4, 3]  # the landmarks' order after a flip
_KEPT_EYE_DISTANCE = 24  # about 1.5 times the window's, so that sampling needs no smoothing
_VIEW = 192
# YuNet's points jitter by about 0.04 eye distances; the mean over these scales and rolls is steadier.
_VIEWS = (0.9, 1.1 * np.exp(0.1j), 1.3 * np.exp(-0.1j), 1.5)


@dataclass(frozen=True)
class LabelledPhoto:
    picture: Picture  # grey
    landmarks: Points  # of the main face
    faces: list[Location]  # all of them: none may be taught as background


def label(photo: Picture, detector: YuNet, eyes: Points | None = None) -> LabelledPhoto | None:
    """`eyes`, where a data set gives them, replace YuNet's."""
    faces = detector.detect(photo)
    if not faces:
        return None
    middle = complex(photo.shape[1], photo.shape[0]) / 2
    main = min(faces, key=lambda face: abs(face.box.centre - middle))
    readings = [reading for view in _VIEWS for reading in _read(photo, main, view, detector)]
    if len(readings) < len(_VIEWS):
        return None
    landmarks = np.mean(readings, axis=0)
    if eyes is not None:
        landmarks[:2] = eyes
    shrink = _KEPT_EYE_DISTANCE / (main.face_to_frame.scale * EYE_DISTANCE)
    small = cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    to_small = Similarity(shrink, (shrink - 1) / 2 * (1 + 1j))
    return LabelledPhoto(
        cast(Picture, small),
        to_small(landmarks),
        [Location(to_small(face.landmarks)) for face in faces],
    )


def _read(photo: Picture, face: Location, view: complex, detector: YuNet) -> list[Points]:
    """The landmarks found in one view of the face and in its mirror image."""
    face_to_view = Similarity(view, _VIEW / 2 * (1 + 1j) - view * LANDMARKS.mean())
    photo_to_view = face.face_to_frame.inverse().then(face_to_view)
    picture = warp(photo, photo_to_view, _VIEW)
    found = [seen.landmarks for seen in detector.detect(picture)]
    found += [(_VIEW - 1 - seen.landmarks.conj())[MIRRORED] for seen in detector.detect(picture[:, ::-1])]
    expected = photo_to_view(face.landmarks)
    near = [points for points in found if np.abs(points - expected).mean() < 0.4 * EYE_DISTANCE]
    return [photo_to_view.inverse()(points) for points in near]
