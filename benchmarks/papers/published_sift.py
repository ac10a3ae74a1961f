"""SIFT as both papers use it: each descriptor is turned to its keypoint's own orientation."""

import numpy as np

from portico.vision.face import Mask, Picture
from portico.vision.sift import Features, sift_detector


def published_features(grey: Picture, mask: Mask | None = None) -> Features:
    keypoints, descriptors = sift_detector().detectAndCompute(
        grey, None if mask is None else mask.view(np.uint8)
    )
    return Features.of(keypoints, descriptors) if keypoints else Features.none()
