"""Compares a passage's embeddings with every template: like part with like, less what all faces share."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from portico.vision.describer import Arrays, Strangers
from portico.vision.geometry import Floats
from portico.vision.parts import PARTS, Part

VIEWS: tuple[Part, ...] = ("whole", "upper", "lower")  # a side does as well against the whole face
# (views, parts): the view that each part is compared with.
_VIEW_OF_PART = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], np.float32)
# (views, views): a half is compared with the same half and the whole face together.
_BLEND = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1]], np.float32)
_UNBLEND = np.linalg.inv(_BLEND)
# The strangers' mean face counts as this many enrolled people. On training/wild, 10 centres other
# people's scores on 0; half of it is safe for a site whose people have twice as much in common.
_STRANGERS_WEIGHT = 5
_MIN_SHARE = 0.25  # a view with less evidence than this beside the best is not worth a pass over memory
# Whitening's strength, which named most of training/wild; and the people who earn half of it.
_MOST_WHITENING, _HALF_TRUSTED = 0.4, 200
_COVARIANCE_ROWS = 2048  # more would not change it
_BLOCK = 4096  # rows in one array, so that a change copies little


class EmbeddingIndex:
    def __init__(self, strangers: Strangers) -> None:
        templates = np.array([template["vectors"] for template in strangers.templates], np.float32)
        self._mean_stranger = _BLEND @ templates.mean(axis=0)  # (views, size)
        self._mean_parts = _VIEW_OF_PART.T @ templates.mean(axis=0)  # (parts, size)
        side, whole = _mean(strangers.descriptions["side"]), _mean(strangers.descriptions["whole"])
        self._mean_parts[PARTS.index("side")] += side - whole
        self._blocks: list[Floats] = []  # each (views, rows, size), relative to the mean stranger

    def add(self, templates: Sequence[Arrays]) -> None:
        for start in range(0, len(templates), _BLOCK):
            vectors = np.array([each["vectors"] for each in templates[start : start + _BLOCK]], np.float32)
            block = (_BLEND @ vectors - self._mean_stranger).swapaxes(0, 1)
            if self._blocks and self._blocks[-1].shape[1] + len(vectors) <= _BLOCK:
                block = np.concatenate([self._blocks.pop(), block], axis=1)
            self._blocks.append(np.ascontiguousarray(block))
        self._changed()

    def remove(self, rows: Sequence[int]) -> None:
        gone, start = np.array(rows), 0
        for number, block in enumerate(self._blocks):
            end = start + block.shape[1]
            if len(here := gone[(start <= gone) & (gone < end)]):
                self._blocks[number] = np.delete(block, here - start, axis=1)
            start = end
        self._blocks = [block for block in self._blocks if block.size]
        self._changed()

    def scores(self, evidence: Sequence[Arrays]) -> Floats:
        """Whitened cosines, as seen from the mean face of this site."""
        sums, weights = _total(evidence)
        view_weights = _VIEW_OF_PART @ weights
        queries = _VIEW_OF_PART @ (sums - weights[:, None] * self._mean_parts)
        queries -= view_weights[:, None] * (_UNBLEND @ self._centre)
        views = np.flatnonzero(view_weights >= _MIN_SHARE * view_weights.max()).tolist()
        queries /= np.linalg.norm(queries[views].sum(axis=0)) or 1
        scores: Floats = np.sum(
            [self._cosines(view, self._whitened(view, queries[view])) for view in views], axis=0
        )
        return scores

    def _whitened(self, view: int, query: Floats) -> Floats:
        """Directions in which many people's templates vary together, such as a smile, count for less.

        Its length is then set so that impostors' scores spread as widely as before, which the scale assumes.
        """
        covariance, whitening = self._second_moments[view]
        whitened = whitening @ query
        spreads = [float(each @ covariance @ each) + 1e-12 for each in (query, whitened)]
        return whitened * math.sqrt(spreads[0] / spreads[1])

    @cached_property
    def _second_moments(self) -> list[tuple[Floats, Floats]]:
        """For each view, the templates' covariance and what evens it out, as far as their number warrants."""
        starts = accumulate((block.shape[1] for block in self._blocks), initial=0)
        first = [
            block for block, start in zip(self._blocks, starts, strict=False) if start < _COVARIANCE_ROWS
        ]
        some = np.concatenate(first, axis=1)[:, :_COVARIANCE_ROWS] - self._centre[:, None]
        some /= self._lengths[:, : some.shape[1], None]
        _, people, size = some.shape
        trust, same = _MOST_WHITENING * people / (people + _HALF_TRUSTED), np.eye(size, dtype=np.float32)
        # A few people leave most directions empty, where rounding would give a variance below 0.
        covariances = some.swapaxes(1, 2) @ some * (size / people) + 0.01 * same
        return [(each, np.linalg.inv(same + trust * each)) for each in covariances]

    def _cosines(self, view: int, query: Floats) -> Floats:
        products = np.concatenate([block[view] @ query for block in self._blocks])
        cosines: Floats = (products - self._centre[view] @ query) / self._lengths[view]
        return cosines

    @cached_property
    def _centre(self) -> Floats:
        """(views, size) the mean face of this site, summed finely so that the order of rows does not show."""
        total = np.sum([block.sum(axis=1, dtype=float) for block in self._blocks], axis=0)
        people = sum(block.shape[1] for block in self._blocks)
        centre: Floats = (total / (people + _STRANGERS_WEIGHT)).astype(np.float32)
        return centre

    @cached_property
    def _lengths(self) -> Floats:
        """(views, rows) each template's distance from the centre."""
        centred = (block - self._centre[:, None] for block in self._blocks)
        squares = np.concatenate([np.vecdot(block, block) for block in centred], axis=1)
        lengths: Floats = np.sqrt(squares) + 1e-12
        return lengths

    def _changed(self) -> None:
        for derived in ("_centre", "_lengths", "_second_moments"):
            vars(self).pop(derived, None)


def _mean(descriptions: Sequence[Arrays]) -> Floats:
    sums, weights = _total(descriptions)
    mean: Floats = sums.sum(axis=0) / weights.sum()
    return mean


def _total(evidence: Sequence[Arrays]) -> tuple[Floats, Floats]:
    sums, weights = (np.sum([arrays[key] for arrays in evidence], axis=0) for key in ("sums", "weights"))
    return sums, weights
