"""The SIFT features of a frame, at the least resolution that still shows eyes, nostrils and lips."""

import numpy as np

from portico.vision.face import Picture, shrink
from portico.vision.geometry import Box
from portico.vision.sift import Features, upright_features

WORKING_WIDTH = 56  # pixels across a face; 42 lost a fifth of the correct frames, and 70 gained none
_MAX_SIDE = 256  # pixels, whatever the face's width; bounds the time that one call takes
_UNGUIDED_SIDE = 128  # pixels across the searched part, where the face's width is not known
_MAX_KEYPOINTS = 150  # a face has about 40


def find_features(grey: Picture, box: Box | None = None, face_width: float | None = None) -> Features:
    """The features inside `box`, in the picture's pixels. `face_width` may be wrong by a factor of 1.4."""
    box = box or Box(0, 0, grey.shape[1], grey.shape[0])
    left, top = max(int(box.x), 0), max(int(box.y), 0)
    part = grey[top : max(int(box.y + box.height), 0), left : max(int(box.x + box.width), 0)]
    if not part.size:
        return Features.none()
    side = max(part.shape)
    scale = WORKING_WIDTH / face_width if face_width else _UNGUIDED_SIDE / side
    small, to_small = shrink(part, min(scale, _MAX_SIDE / side, 1))
    features = upright_features(_even_light(small), None, _MAX_KEYPOINTS).moved(to_small.inverse())
    return Features(features.points + complex(left, top), features.sizes, features.descriptors)


def _even_light(grey: Picture) -> Picture:
    """Gives a dim face as many keypoints as a bright one. The offsets keep noise from being magnified."""
    logarithm = np.log(grey + np.float32(10))
    even: Picture = 128 + (logarithm - logarithm.mean()) * (40 / (logarithm.std() + 0.05))
    return even.clip(0, 255).astype(np.uint8)
