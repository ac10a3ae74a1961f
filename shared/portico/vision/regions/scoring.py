"""Portico's counterparts of the paper's local and global similarity. Only what was seen counts."""

import numpy as np

from portico.vision.face import Mask
from portico.vision.geometry import Floats, Points
from portico.vision.regions.keypoints import PaddedFeatures, clear_matches, cosines, global_similarity
from portico.vision.regions.places import PLACES

_TEXTURE_SHARE = 0.6  # less lets one room's faces look alike; more loses faces under hard shadows
_REACH = 10  # sigma, in face pixels, within which the skin moves as one piece
_NEARNESS = np.exp(-0.5 * (np.abs(PLACES[:, None] - PLACES) / _REACH) ** 2).astype(np.float32)
_SPREAD = 0.1  # about that of one place's similarity between different people; it only sets the unit
# Chosen so that the scores between different sample people lose their skew, which is 1.3 without it.
_TAIL_START, _TAIL_SLOPE = 1.5, 0.25
_MAX_DISPLACEMENT = 7  # face pixels, a fifth of an eye distance, between two keypoints that match
_DOUBT = 8  # unmatched keypoints added to every face, so that two lucky matches in a sliver prove little


def place_similarities(probe: Floats, seen: Floats, templates: Floats) -> Floats:
    """The maximum in equation 4, taken at each place over its shifts, with its neighbours moving along.

    `probe` is (places, shifts, length), `seen` (places,), `templates` (places, length, n); gives (places, n).
    """
    # What is alike at every shift is the camera's and the room's texture, more than the person's.
    alike = (probe - _TEXTURE_SHARE * probe.mean(axis=1, keepdims=True)) @ templates
    neighbours = _NEARNESS * seen
    together = neighbours / (neighbours.sum(axis=1, keepdims=True) + 1e-9) @ alike.reshape(len(alike), -1)
    best: Floats = together.reshape(alike.shape).max(axis=1)
    return best


def agreement(above_chance: Floats, weights: Floats) -> Floats:
    """The sum in equation 4, scaled so that strangers spread alike however many places were seen."""
    scaled: Floats = weights @ above_chance / (_SPREAD * np.linalg.norm(weights) + 1e-9)
    return scaled


def shared_keypoints(gallery: PaddedFeatures, points: Points, descriptors: Floats, visible: Mask) -> Floats:
    """Equation 6, counting only matches at the same place, and only keypoints that the probe could show."""
    if not len(points):
        return np.zeros(len(gallery.points))
    nearest, clear = clear_matches(cosines(gallery, descriptors))
    matched = clear & (np.abs(points[nearest] - gallery.points) < _MAX_DISPLACEMENT)
    in_view = gallery.present & visible[gallery.points.imag.astype(int), gallery.points.real.astype(int)]
    count = in_view.sum(-1)
    share: Floats = global_similarity(matched, in_view) * count / (count + _DOUBT)
    return share


def combined(local: Floats, shared: Floats) -> Floats:
    """Equation 7, with 1 added to the global term so that a face without keypoints keeps its score.

    Look-alikes agree at many places at once, which gives strangers' scores a long upper tail. Thresholds
    are set for a bell curve, so that tail is drawn in. The order of people stays as it is.
    """
    product = local * (1 + shared)
    return np.minimum(product, _TAIL_START + _TAIL_SLOPE * (product - _TAIL_START))
