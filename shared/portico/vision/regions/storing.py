"""Templates and evidence hold a byte for each number, since they are stored and sent."""

import numpy as np
from numpy.typing import NDArray

from portico.vision.describer import Arrays
from portico.vision.geometry import Floats, Points

_UNIT = 127  # a unit vector's entries are whole numbers up to this
_CELL_SCALE = 180  # the square root of a cell, times this, fills a byte


def store_vectors(vectors: Floats) -> NDArray[np.int8]:
    return np.asarray(np.rint(vectors * _UNIT), np.int8)


def restore_vectors(vectors: NDArray[np.int8]) -> Floats:
    return vectors * np.float32(1 / _UNIT)


def store_cells(cells: Floats) -> NDArray[np.uint8]:
    return np.asarray(np.rint(np.sqrt(cells) * _CELL_SCALE).clip(0, 255), np.uint8)


def restore_cells(cells: NDArray[np.uint8]) -> Floats:
    return (cells * np.float32(1 / _CELL_SCALE)) ** 2


def store_keypoints(points: Points, descriptors: Floats) -> Arrays:
    return {"points": np.rint(points.view(float)).astype(np.uint8), "descriptors": store_vectors(descriptors)}


def restore_keypoints(arrays: Arrays) -> tuple[Points, Floats]:
    return arrays["points"].astype(float).view(complex), restore_vectors(arrays["descriptors"])
