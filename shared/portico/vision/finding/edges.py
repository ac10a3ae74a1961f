"""Finding cut faces by the first paper's anchors, where a detector misses them."""

from collections.abc import Sequence

import numpy as np

from portico.vision.anchors.features import find_features
from portico.vision.anchors.joint import align_jointly
from portico.vision.anchors.model import FaceModel
from portico.vision.anchors.voting import propose
from portico.vision.face import Location
from portico.vision.geometry import Box
from portico.vision.sift import Features
from portico.vision.view import View

_BUFFERED = 4  # frames aligned jointly
_HEAD_RADIUS = 1.8  # eye distances


def propose_cut_faces(
    view: View, changed: Sequence[Box], known: Sequence[Location], buffer: list[Features]
) -> list[Location]:
    """Each frame's own matches propose, and so do the buffered frames' together.

    `buffer` holds the latest frames' features that no known face explains, and is brought up to date.
    """
    inner = view.box.grown(-2 * view.reduction)
    model = FaceModel.shipped()
    proposals: list[Location] = []
    for box in [box for box in changed if box.shared_area(inner) < box.area - 1]:
        in_overview = box.scaled(1 / view.reduction)
        features = find_features(view.overview.luma, in_overview).moved(view.overview.frame_to_tile.inverse())
        for face in known:
            features = features[np.abs(features.points - face.centre) > _HEAD_RADIUS * face.unit]
        if own := propose(features, model):
            buffer[:] = [*buffer, features][-_BUFFERED:]
            proposals += [*own, *filter(None, align_jointly(buffer, model)[-1:])]
    if not proposals:
        buffer.clear()
    return proposals
