"""Joint alignment by smoothing: each frame of a tracklet has a say in where the face lies in the others.

The first paper aligns the frames to one another and then solves one transform for all. Here neighbouring
frames are linked by optical flow on the face alone, and each frame takes a robust mean of all frames'
landmarks, carried along those links. Sure and near frames weigh most, so the head may turn.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from portico.vision.face import Location
from portico.vision.finding.landmarks import Window
from portico.vision.finding.window import FEATURE_COLUMNS, FEATURE_ROWS, SIZE
from portico.vision.geometry import Similarity
from portico.vision.tracking.observation import Observation

_DRIFT = 0.02  # eye distances of error that each link adds
_DISAGREEMENT = 0.15  # eye distances; a frame this far from the rest has half its weight
_MIN_FLOW_POINTS = 6
_FLOW_POINTS = np.column_stack([FEATURE_COLUMNS, FEATURE_ROWS]).astype(np.float32)
_FLOW_PATCH = 9
_PATCH_KERNEL = np.ones((_FLOW_PATCH, _FLOW_PATCH), np.uint8)


def link_by_flow(before: Window, after: Window) -> Similarity | None:
    """How the face moved from one frame to the next, or None where the flow does not agree on it."""
    usable = cv2.erode((before.visible & after.visible).view(np.uint8), _PATCH_KERNEL)
    start = _FLOW_POINTS[usable[FEATURE_ROWS, FEATURE_COLUMNS] > 0]
    if len(start) < _MIN_FLOW_POINTS:
        return None
    # Flow assumes constant brightness.
    gain = cv2.mean(before.picture, usable)[0] / (cv2.mean(after.picture, usable)[0] + 1e-3)
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        before.picture,
        cv2.convertScaleAbs(after.picture, alpha=gain),
        start,
        start.copy(),
        winSize=(_FLOW_PATCH, _FLOW_PATCH),
        maxLevel=1,
    )
    source, target = (points[found[:, 0] > 0].astype(float).view(complex)[:, 0] for points in (start, end))
    for tolerance in (SIZE, 2.0, 0.8):  # window pixels
        if len(source) < max(_MIN_FLOW_POINTS, len(start) / 2):
            return None
        motion = Similarity.fit(source, target)
        agree = np.abs(motion(source) - target) < tolerance
        source, target = source[agree], target[agree]
    return before.frame_to_window.then(motion).then(after.frame_to_window.inverse())


def smooth(observations: Sequence[Observation]) -> list[Observation]:
    starts = [
        0,
        *(row for row in range(1, len(observations)) if observations[row].link is None),
        len(observations),
    ]
    return [seen for start, end in pairwise(starts) for seen in _solve(observations[start:end])]


def _solve(chain: Sequence[Observation]) -> Sequence[Observation]:
    if len(chain) < 2:
        return chain
    first_to_frame = [Similarity()]
    for seen in chain[1:]:
        assert seen.link is not None
        first_to_frame.append(first_to_frame[-1].then(seen.link))
    # (frames, 5): each frame's own landmarks, carried to the first frame
    own = np.array([to.inverse()(s.location.landmarks) for to, s in zip(first_to_frame, chain, strict=True)])
    rows = np.arange(len(chain))
    # (frames, frames): how far off the column's landmarks are expected to be in the row's frame, squared
    variance = np.array([seen.error for seen in chain]) ** 2 + _DRIFT**2 * np.abs(rows[:, None] - rows)
    weights = variance**-2
    joint = weights @ own / weights.sum(axis=1, keepdims=True)
    disagreement = np.abs(own - joint).mean(axis=1) / chain[0].location.unit
    weights /= 1 + (disagreement / _DISAGREEMENT) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    # Frames of one face err alike, so averaging does not shrink the expected error below theirs.
    errors = np.sqrt((weights * variance).sum(axis=1)).tolist()
    return [
        Observation(seen.index, seen.at, Location(to(landmarks)), error, seen.link)
        for seen, to, landmarks, error in zip(chain, first_to_frame, weights @ own, errors, strict=True)
    ]
