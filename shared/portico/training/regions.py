"""Learning the regions, their weights and the descriptors' axes from whole faces."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh
from sklearn.utils.extmath import randomized_svd

from portico.training.clustering import cluster
from portico.vision.face import Face, flipped
from portico.vision.geometry import Floats, Points
from portico.vision.regions.keypoints import Indices, region_of
from portico.vision.regions.model import RegionModel, face_keypoints
from portico.vision.regions.normalising import log_brightness
from portico.vision.regions.places import NO_SHIFT, PLACES, SHIFTS, cell_map, describe_places
from portico.vision.regions.scoring import place_similarities

People = Sequence[Sequence[Face]]  # each person's photos

REGIONS = 5  # section 3
_PLACE_LENGTH = 64  # of 128; 96 gains little for half as much again in every template
_KEYPOINT_LENGTH = 48
_COMMON_AXES = 48  # 16 gave most of the gain, and 150 little more
_RIDGE = 0.01  # of the mean variance; keeps whitening finite where a direction hardly varies


def learn_region_model(people: People, evaluation: People) -> RegionModel:
    """`evaluation` holds other people, with several photos each, on whom the regions are weighed."""
    keypoints = [face_keypoints(face, log_brightness(face)) for photos in people for face in photos]
    descriptors = np.concatenate([features.descriptors for features in keypoints])
    # A mirrored person serves as one more person.
    people = [*people, *([flipped(face) for face in photos] for photos in people)]
    place_means, place_axes = _learn_places(people)
    unweighted = RegionModel(
        centres=learn_regions(np.concatenate([features.points for features in keypoints])),
        weights=np.ones(REGIONS, np.float32),
        place_means=place_means,
        place_axes=place_axes,
        common_axes=np.zeros((0, len(PLACES) * _PLACE_LENGTH), np.float32),
        keypoint_mean=descriptors.mean(0),
        keypoint_axes=_leading_axes(np.cov(descriptors.T), None, _KEYPOINT_LENGTH),
        chance=np.zeros(len(PLACES), np.float32),
    )
    return _weighed(replace(unweighted, common_axes=_learn_common_axes(unweighted, people)), evaluation)


def learn_regions(points: Points) -> Points:
    """Section 2.2.1, steps 1 to 3: K-means on where the training faces' keypoints lie."""
    labels = cluster(np.column_stack([points.real, points.imag]), REGIONS)
    return np.array([points[labels == label].mean() for label in range(REGIONS)])


def learn_weights(by_region: Floats, owners: Indices) -> Floats:
    """Section 2.2.2: a region weighs as much as its recognition rate when it is used alone.

    `by_region` is (probes, gallery, regions), and `owners` gives each probe's row of the gallery.
    """
    rates = (by_region.argmax(axis=1) == owners[:, None]).mean(axis=0)
    weights: Floats = (rates / rates.mean()).astype(np.float32)
    return weights


def _weighed(model: RegionModel, evaluation: People) -> RegionModel:
    """Enrols each person's first photo, and probes with the others."""
    gallery = np.stack([model.personal_descriptors(_cells(photos[0])) for photos in evaluation], axis=-1)
    owners = np.array([owner for owner, photos in enumerate(evaluation) for _ in photos[1:]])
    probes = (
        model.place_descriptors(_cells(face), SHIFTS)[0] for photos in evaluation for face in photos[1:]
    )
    alike = np.array([place_similarities(probe, np.ones(len(PLACES)), gallery).T for probe in probes])
    membership = region_of(PLACES, model.centres)[:, None] == np.arange(REGIONS)
    strangers = owners[:, None] != np.arange(len(evaluation))
    chance = alike[strangers].mean(0).astype(np.float32)
    return replace(model, weights=learn_weights(alike @ membership, owners), chance=chance)


def _learn_common_axes(model: RegionModel, people: People) -> Floats:
    """The principal components of whole faces' descriptors."""
    wholes = np.array(
        [model.personal_descriptors(_cells(face)).ravel() for photos in people for face in photos]
    )
    axes: Floats = randomized_svd(wholes, _COMMON_AXES, random_state=0)[2]
    return axes


def _learn_places(people: People) -> tuple[Floats, Floats]:
    """Each place's mean descriptor and discriminant axes."""
    described = [
        np.array([describe_places(_cells(face), NO_SHIFT)[0][:, 0] for face in photos]) for photos in people
    ]
    everybody = np.concatenate(described)
    within = np.concatenate([photos - photos.mean(0) for photos in described])
    axes = [_discriminant_axes(everybody[:, place], within[:, place]) for place in range(len(PLACES))]
    return everybody.mean(0), np.array(axes)


def _discriminant_axes(everybody: Floats, within: Floats) -> Floats:
    """Whitens what varies among one person's photos, and keeps the axes along which people differ most."""
    total, noise = (np.cov(values.reshape(len(values), -1).T) for values in (everybody, within))
    return _leading_axes(total, noise + _RIDGE * total.diagonal().mean() * np.eye(len(noise)), _PLACE_LENGTH)


def _leading_axes(variation: Floats, noise: Floats | None, count: int) -> Floats:
    return np.ascontiguousarray(eigh(variation, noise)[1][:, ::-1][:, :count], np.float32)


def _cells(face: Face) -> Floats:
    return cell_map(log_brightness(face), face.visible)
