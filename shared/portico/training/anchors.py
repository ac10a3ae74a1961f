"""Learning the face model from whole faces (section 2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from portico.training.clustering import cluster
from portico.vision.anchors.features import WORKING_WIDTH, find_features
from portico.vision.anchors.model import TOLERANCE, FaceModel
from portico.vision.face import EYE_DISTANCE, FACE_SIZE, FACE_WIDTH, Location, Picture, warp
from portico.vision.geometry import Box, Floats, Similarity
from portico.vision.sift import Features

_CLUTTER_KINDS = 8
_FACE_CENTRE = complex(FACE_SIZE / 2 - 0.5, 62)
_SURROUNDINGS = 160  # face pixels across a training view, so that hair, ears and wall are seen as clutter


@dataclass(frozen=True, slots=True)
class Recipe:
    anchors: int
    neighbours: float  # a keypoint with fewer than this many within R, per training face, is dispersive
    size_weight: float  # face pixels that a factor of e in a keypoint's size counts for, in clustering
    dimensions: int  # of a subspace


# Anchors that also differ in size let one match vote for the face's scale.
STURDY = Recipe(anchors=128, neighbours=0.08, size_weight=10, dimensions=12)


@dataclass(frozen=True, slots=True)
class Clusters:
    members: list[Features]  # for each anchor, the keypoints that K-means gave it
    clutter: Floats  # the descriptors of all other keypoints


def training_views(faces: Iterable[tuple[Picture, Location]]) -> list[Features]:
    """Each face's features in face pixels, seen as a camera might: smaller, tilted, mirrored or cut."""
    random = np.random.default_rng(0)
    return [_view(grey, location, mirror, random) for grey, location in faces for mirror in (False, True)]


def _view(grey: Picture, location: Location, mirror: bool, random: np.random.Generator) -> Features:
    scale = WORKING_WIDTH / (FACE_WIDTH * EYE_DISTANCE) * random.uniform(0.72, 1.32)
    size = 2 * round(_SURROUNDINGS * scale / 2)
    factor = scale * np.exp(1j * random.normal(0, 0.08))
    middle = (size - 1) / 2 * (1 + 1j)
    face_to_view = Similarity(factor, middle - factor * _FACE_CENTRE)
    view = warp(grey, location.face_to_frame.inverse().then(face_to_view), size)
    if mirror:
        view = np.ascontiguousarray(view[:, ::-1])
        face_to_view = Similarity(factor.conjugate(), middle - factor.conjugate() * _FACE_CENTRE)
    cut = random.choice([0, 0, 1, -1, 1j, -1j]) * size * random.uniform(0.3, 0.55)
    return find_features(view, Box(cut.real, cut.imag, size, size), WORKING_WIDTH).moved(
        face_to_view.inverse()
    )


def cluster_keypoints(faces: Sequence[Features], recipe: Recipe) -> Clusters:
    """Figure 1: collect all keypoints, remove the dispersive ones, and find anchors by K-means."""
    keypoints = Features.joined(faces)
    x, y = keypoints.points.real, keypoints.points.imag
    places = np.column_stack([x, y, recipe.size_weight * np.log(keypoints.sizes)])
    on_face = np.hypot((x - _FACE_CENTRE.real) / 44, (y - _FACE_CENTRE.imag) / 55) <= 1
    kept = on_face.copy()
    kept[on_face] = ~dispersive(places[on_face], recipe.neighbours * len(faces))
    labels, common = cluster(places[kept], recipe.anchors), keypoints[kept]
    return Clusters(
        [common[labels == label] for label in range(recipe.anchors)], keypoints.descriptors[~kept]
    )


def dispersive(places: Floats, neighbours: float) -> NDArray[np.bool_]:
    """Which keypoints have too few others within R: they belong to one face, not to faces."""
    counts = KDTree(places).query_ball_point(places, TOLERANCE, return_length=True) - 1
    return np.asarray(counts < neighbours)


def principal_subspace(descriptors: Floats, dimensions: int) -> tuple[Floats, Floats]:
    """The mean (128,) and the leading directions (dimensions, 128)."""
    mean = descriptors.mean(0)
    directions = np.linalg.eigh((descriptors - mean).T @ (descriptors - mean))[1]
    return mean, directions[:, ::-1][:, :dimensions].T


def learn_subspaces(clusters: Clusters, dimensions: int) -> FaceModel:
    kinds = cluster(clusters.clutter, _CLUTTER_KINDS)
    groups = [member.descriptors for member in clusters.members]
    groups += [clusters.clutter[kinds == kind] for kind in range(_CLUTTER_KINDS)]
    means, bases = zip(*(principal_subspace(group, dimensions) for group in groups), strict=True)
    return FaceModel(
        anchors=np.array([member.points.mean() for member in clusters.members]),
        sizes=np.exp([np.log(member.sizes).mean() for member in clusters.members]),
        means=np.array(means),
        bases=np.array(bases),
    )


def learn_face_model(faces: Iterable[tuple[Picture, Location]]) -> FaceModel:
    return learn_subspaces(cluster_keypoints(training_views(faces), STURDY), STURDY.dimensions)
