"""The paper's two aligners exactly as published. The benchmark measures Portico's own against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from portico.training.anchors import Clusters, Recipe
from portico.vision.anchors.joint import self_align, solve_jointly
from portico.vision.anchors.matching import ANGLE_BIN, Matches, one_to_one, ratio_test, solve
from portico.vision.anchors.model import TOLERANCE, FaceModel
from portico.vision.geometry import Floats, Points, Similarity
from portico.vision.sift import Features, distances_between

# The paper's Nn is 100 for 249 faces. With our lower contrast threshold that removes under half of the
# keypoints, and aligns far fewer frames. It gives no other figure; these were the best of those tried.
PUBLISHED = Recipe(anchors=48, neighbours=1, size_weight=0, dimensions=48)


@dataclass(frozen=True)
class Exemplars:
    """The NN criterion. It holds descriptors of single faces, so it is never stored."""

    anchors: Points
    descriptors: list[Floats]  # for each anchor, (exemplars, 128)

    def distances(self, descriptors: Floats) -> Floats:
        return np.stack(
            [distances_between(descriptors, some).min(axis=1) for some in self.descriptors], axis=1
        )


def keep_exemplars(clusters: Clusters) -> Exemplars:
    anchors = np.array([member.points.mean() for member in clusters.members])
    return Exemplars(anchors, [member.descriptors for member in clusters.members])


def shape_constraint(matches: Matches) -> Matches:
    """Keeps the matches that, seen from the surest one, lie in the same angle bin in frame and face."""
    if not len(matches):
        return matches
    surest = matches.ratios.argmin()
    in_frame, in_face = (
        np.angle(ends - ends[surest]) // ANGLE_BIN for ends in (matches.points, matches.anchors)
    )
    return matches[in_frame == in_face]


def displacement(matches: Matches, transform: Similarity) -> float:
    """Equation 3: the root mean square distance from aligned keypoints to their anchors."""
    return float(np.sqrt(np.mean(np.abs(transform(matches.points) - matches.anchors) ** 2)))


def candidate_matches(features: Features, criterion: FaceModel | Exemplars) -> Matches:
    """Section 3.1, up to the shape constraint."""
    distances = criterion.distances(features.descriptors)[:, : len(criterion.anchors)]  # without clutter
    return one_to_one(ratio_test(features.points, criterion.anchors, distances))


def align_frame(candidates: Matches) -> Similarity | None:
    """Section 3.1: one frame's transform into the face."""
    return solve(shape_constraint(candidates))


def align_sequence(frames: Sequence[Features], candidates: Sequence[Matches]) -> list[Similarity | None]:
    """Section 3.2: each frame's transform into the face."""
    valid = [shape_constraint(matches) for matches in candidates]
    return solve_jointly(valid, self_align(frames, shape_constraint), TOLERANCE)
