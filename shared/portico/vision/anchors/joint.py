"""Aligning a track's frames together (section 3.2): first to each other, then all at once to the anchors."""

from collections.abc import Callable, Sequence

import numpy as np

from portico.vision.anchors.matching import (
    Matches,
    loose_shape_constraint,
    one_to_one,
    ransac,
    ratio_test,
    solve,
)
from portico.vision.anchors.model import FaceModel
from portico.vision.anchors.voting import Proposal, proposals
from portico.vision.face import LANDMARKS, Location
from portico.vision.geometry import Similarity
from portico.vision.sift import Features, distances_between

_JOINT_TOLERANCE = 8  # face pixels; at the paper's R, a smile's mouth corners count as outliers
_HEAD_RADIUS = 1.8  # eye distances from the face's centre
_SELF_TOLERANCE = 0.06  # eye distances between one face's keypoints in two frames


def align_jointly(frames: Sequence[Features], model: FaceModel) -> list[Location | None]:
    """Where one person's face lies in each frame. A frame that does not match the others gets None."""
    best = [next(iter(proposals(features, model, 1)), None) for features in frames]
    units = [proposal.location.unit for proposal in best if proposal]
    if not units:
        return [None] * len(frames)
    tolerance = _SELF_TOLERANCE * float(np.median(units))
    heads = [_on_head(features, proposal) for features, proposal in zip(frames, best, strict=True)]
    to_reference = self_align(heads, lambda matches: ransac(loose_shape_constraint(matches), tolerance))
    matches = [proposal.matches if proposal else Matches.none() for proposal in best]
    return [
        None if frame_to_face is None else Location(frame_to_face.inverse()(LANDMARKS))
        for frame_to_face in solve_jointly(matches, to_reference, _JOINT_TOLERANCE)
    ]


def self_align(frames: Sequence[Features], prune: Callable[[Matches], Matches]) -> list[Similarity | None]:
    """Equation 1: each frame's transform into the frame with the most features."""
    reference = max(frames, key=len)

    def to_reference(frame: Features) -> Similarity | None:
        distances = distances_between(frame.descriptors, reference.descriptors)
        return solve(prune(one_to_one(ratio_test(frame.points, reference.points, distances))))

    return [Similarity() if frame is reference else to_reference(frame) for frame in frames]


def solve_jointly(
    matches: Sequence[Matches], to_reference: Sequence[Similarity | None], tolerance: float
) -> list[Similarity | None]:
    """Equation 2: one transform from the anchor matches of all frames, after each frame's own."""
    moved = [
        some.moved(transform) for some, transform in zip(matches, to_reference, strict=True) if transform
    ]
    reference_to_face = solve(ransac(Matches.joined(moved), tolerance))
    return [
        transform.then(reference_to_face) if transform and reference_to_face else None
        for transform in to_reference
    ]


def _on_head(features: Features, proposal: Proposal | None) -> Features:
    """Keypoints on a still background would outvote those on the moving face."""
    if proposal is None:
        return Features.none()
    location = proposal.location
    return features[np.abs(features.points - location.centre) < _HEAD_RADIUS * location.unit]
