"""The paper's two aligners exactly as published. The benchmark measures Portico's own against them."""

from collections.abc import Sequence

from portico.vision.anchors.joint import self_align, solve_jointly
from portico.vision.anchors.matching import Matches, one_to_one, ratio_test, shape_constraint, solve
from portico.vision.anchors.model import TOLERANCE, Criterion
from portico.vision.geometry import Similarity
from portico.vision.sift import Features


def candidate_matches(features: Features, criterion: Criterion) -> Matches:
    """Section 3.1, up to the shape constraint."""
    return one_to_one(
        ratio_test(features.points, criterion.anchors, criterion.distances(features.descriptors))
    )


def align_frame(candidates: Matches) -> Similarity | None:
    """Section 3.1: one frame's transform into the face."""
    return solve(shape_constraint(candidates))


def align_sequence(frames: Sequence[Features], candidates: Sequence[Matches]) -> list[Similarity | None]:
    """Section 3.2: each frame's transform into the face."""
    valid = [shape_constraint(matches) for matches in candidates]
    return solve_jointly(valid, self_align(frames, shape_constraint), TOLERANCE)
