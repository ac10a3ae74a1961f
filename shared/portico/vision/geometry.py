"""Points, boxes and similarity transforms. A point is the complex number x + iy, in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True, slots=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, boxes: Sequence["Box"]) -> Self:
        left, top = min(box.x for box in boxes), min(box.y for box in boxes)
        right, bottom = max(box.x + box.width for box in boxes), max(box.y + box.height for box in boxes)
        return cls(left, top, right - left, bottom - top)

    @property
    def centre(self) -> complex:
        return complex(self.x + self.width / 2, self.y + self.height / 2)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def region(self) -> tuple[slice, slice]:
        """Its rows and columns in a picture."""
        left, top, right, bottom = (
            max(int(side), 0) for side in (self.x, self.y, self.x + self.width, self.y + self.height)
        )
        return slice(top, bottom), slice(left, right)

    def scaled(self, factor: float) -> "Box":
        return self.stretched(factor, factor)

    def stretched(self, across: float, down: float) -> "Box":
        return Box(self.x * across, self.y * down, self.width * across, self.height * down)

    def rounded(self) -> "Box":
        left, top = round(self.x), round(self.y)
        return Box(left, top, round(self.x + self.width) - left, round(self.y + self.height) - top)

    def grown(self, margin: float) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def within(self, other: "Box") -> "Box":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(left, top, max(right - left, 0), max(bottom - top, 0))

    def shared_area(self, other: "Box") -> float:
        return self.within(other).area


@dataclass(frozen=True, slots=True)
class Similarity:
    """Maps z to `factor * z + shift`: a rotation, a scaling and a translation."""

    factor: complex = 1
    shift: complex = 0

    @classmethod
    def fit(cls, source: Points, target: Points) -> Self:
        """The least-squares transform from `source` (n,) to `target` (n,), with n at least 2."""
        source_centre, target_centre = source.sum() / len(source), target.sum() / len(target)
        spread = source - source_centre
        factor = np.vdot(spread, target - target_centre) / np.vdot(spread, spread).real
        return cls(complex(factor), complex(target_centre - factor * source_centre))

    @classmethod
    def resizing(cls, scale: float) -> Self:
        """What resizing a picture does to a point, where a pixel's middle has whole coordinates."""
        return cls(scale, (scale - 1) / 2 * (1 + 1j))

    def __call__(self, points: Points) -> Points:
        return self.factor * points + self.shift

    def then(self, after: "Similarity") -> "Similarity":
        return Similarity(after.factor * self.factor, after.factor * self.shift + after.shift)

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.factor, -self.shift / self.factor)

    @property
    def scale(self) -> float:
        return abs(self.factor)

    @property
    def matrix(self) -> Floats:
        """The (2, 3) form that OpenCV takes."""
        a, b = self.factor.real, self.factor.imag
        return np.array([[a, -b, self.shift.real], [b, a, self.shift.imag]], float)


def merge_overlapping(boxes: Sequence[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in boxes:
        while touching := [other for other in merged if other.shared_area(box)]:
            merged, box = [other for other in merged if other not in touching], Box.around([box, *touching])
        merged.append(box)
    return merged
