"""Finding a face in one frame by votes, a sturdier form of section 3.1.

The ratio test drops a keypoint that resembles two anchors, such as either eye, and the shape constraint
stakes everything on the surest match. Here a keypoint keeps each likely anchor. Every match proposes a
face from its own position and size, and the proposal that most other matches agree with wins.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portico.vision.anchors.matching import Matches
from portico.vision.anchors.model import FaceModel
from portico.vision.face import LANDMARKS, Location
from portico.vision.geometry import Floats, Points
from portico.vision.sift import Features

_VOTES = 60  # the likeliest matches of a frame
_SHARPNESS = 21  # a subspace's likelihood falls as this power of the distance; half or twice changes little
_CLUTTER_ODDS = 4  # keypoints on clutter for each one on an anchor, as in the training views
_SLACK = 5.0  # sigma, in face pixels, of a keypoint about its anchor
_SIZE_SLACK = 0.25  # sigma of the logarithm of a keypoint's size about its anchor's
_ROLL_SLACK = 0.4  # sigma, in radians, of a walker's head about upright
_STIFFNESS = 200  # square face pixels: matches that spread less than this leave the scale to their sizes
_MIN_SUPPORT = 1.0  # a half face has about 6, and a scene without a face seldom more than 1


@dataclass(frozen=True, slots=True)
class _Votes:
    keypoints: NDArray[np.intp]  # which keypoint cast each vote
    points: Points
    anchors: Points
    scales: Floats  # frame pixels to a face pixel, going by the keypoint's size
    weights: Floats


@dataclass(frozen=True, slots=True)
class Proposal:
    location: Location
    matches: Matches  # those that agree with it
    support: float  # about how many keypoints do


def propose(features: Features, model: FaceModel, limit: int = 3) -> list[Location]:
    """Up to `limit` places where a face may be, best first. They need checking: clutter votes too."""
    return [proposal.location for proposal in proposals(features, model, limit)]


def match_anchors(features: Features, model: FaceModel) -> Matches:
    """The matches behind the best proposal."""
    best = proposals(features, model, 1)
    return best[0].matches if best else Matches.none()


def proposals(features: Features, model: FaceModel, limit: int) -> list[Proposal]:
    if not len(features):
        return []
    votes = _cast_votes(features, model)
    landmarks, agreement = _settle(votes)
    support = _support(votes, agreement) * _bell(np.angle(landmarks[:, 1] - landmarks[:, 0]) / _ROLL_SLACK)
    found: list[Proposal] = []
    while len(found) < limit and support[best := support.argmax()] > _MIN_SUPPORT:
        matches = Matches(votes.points, votes.anchors, 1 - votes.weights)[
            agreement[best] > 0.3 * votes.weights
        ]
        found.append(Proposal(Location(landmarks[best]), matches, float(support[best])))
        unit = abs(landmarks[best, 1] - landmarks[best, 0])
        support[np.abs(landmarks - landmarks[best]).mean(axis=1) < 0.4 * unit] = 0
    return found


def _cast_votes(features: Features, model: FaceModel) -> _Votes:
    distances = model.distances(features.descriptors)
    anchors = len(model.anchors)
    odds = (distances.min(axis=1, keepdims=True) / distances) ** _SHARPNESS
    clutter = _CLUTTER_ODDS * anchors * odds[:, anchors:].mean(axis=1, keepdims=True)
    chances = odds[:, :anchors] / (odds[:, :anchors].sum(axis=1, keepdims=True) + clutter)
    likeliest = np.argpartition(-chances, _VOTES, axis=None)[:_VOTES]
    keypoint, anchor = np.unravel_index(likeliest, chances.shape)
    scales = features.sizes[keypoint] / model.sizes[anchor]
    return _Votes(
        keypoint, features.points[keypoint], model.anchors[anchor], scales, np.sqrt(chances[keypoint, anchor])
    )


def _settle(votes: _Votes) -> tuple[Points, Floats]:
    """Lets each vote's face move towards the votes that agree with it.

    Returns the faces' landmarks (faces, 5), and how far each vote agrees with each face (faces, votes).
    """
    factors = votes.scales.astype(complex)[:, None]
    shifts = votes.points[:, None] - factors * votes.anchors[:, None]
    # One keypoint's size is a rough guide to the scale, so at first far anchors get more slack.
    agreement = _agreement(
        votes, factors, shifts, _SLACK + 0.2 * np.abs(votes.anchors - votes.anchors[:, None])
    )
    for _ in range(2):
        factors, shifts = _refit(votes, agreement)
        agreement = _agreement(votes, factors, shifts, _SLACK)
    return factors * LANDMARKS + shifts, agreement


def _agreement(votes: _Votes, factors: Points, shifts: Points, slack: Floats | float) -> Floats:
    scales = np.abs(factors)
    misses = np.abs(factors * votes.anchors + shifts - votes.points) / scales
    agreement: Floats = (
        votes.weights * _bell(misses / slack) * _bell(np.log(votes.scales / scales) / _SIZE_SLACK)
    )
    return agreement


def _refit(votes: _Votes, agreement: Floats) -> tuple[Points, Points]:
    """Weighted least squares for every face at once, drawn towards upright and the keypoints' own scale."""
    shares = (agreement + 1e-12) / (agreement + 1e-12).sum(axis=1, keepdims=True)

    def mean(values: Points | Floats) -> Points:
        means: Points = (shares * values).sum(axis=1, keepdims=True)
        return means

    anchor_centres, point_centres = mean(votes.anchors), mean(votes.points)
    spread = votes.anchors - anchor_centres
    covariance = mean(spread.conj() * (votes.points - point_centres)) + _STIFFNESS * mean(votes.scales)
    factors = covariance / (mean(np.abs(spread) ** 2) + _STIFFNESS)
    return factors, point_centres - factors * anchor_centres


def _support(votes: _Votes, agreement: Floats) -> Floats:
    """A keypoint counts once, however many of its votes agree."""
    cast_by = votes.keypoints[:, None] == np.unique(votes.keypoints)
    support: Floats = np.sqrt(agreement**2 @ cast_by).sum(axis=1)
    return support


def _bell(deviations: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * deviations**2))
