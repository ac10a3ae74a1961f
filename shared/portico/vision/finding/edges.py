"""Finding cut faces by the first paper's anchors, where a detector misses them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from portico.vision.anchors.features import find_features
from portico.vision.anchors.joint import align_jointly
from portico.vision.anchors.model import FaceModel
from portico.vision.anchors.voting import propose
from portico.vision.face import Location, Picture
from portico.vision.geometry import Box
from portico.vision.sift import Features

_BUFFERED = 4  # frames aligned jointly
_HEAD_RADIUS = 1.8  # eye distances


@dataclass
class EdgeBuffer:
    """The latest frames' features that no known face explains."""

    frames: list[Features] = field(default_factory=list)


def propose_cut_faces(
    grey: Picture, changed: Sequence[Box], known: Sequence[Location], buffer: EdgeBuffer
) -> list[Location]:
    """Each frame's own matches propose, and so do the buffered frames' together."""
    height, width = grey.shape
    inner = Box(2, 2, width - 4, height - 4)
    model = FaceModel.shipped()
    proposals: list[Location] = []
    for box in [box for box in changed if box.shared_area(inner) < box.area - 1]:
        features = find_features(grey, box)
        for face in known:
            features = features[np.abs(features.points - face.centre) > _HEAD_RADIUS * face.unit]
        if own := propose(features, model):
            buffer.frames = [*buffer.frames, features][-_BUFFERED:]
            proposals += [*own, *filter(None, align_jointly(buffer.frames, model)[-1:])]
    if not proposals:
        buffer.frames = []
    return proposals
