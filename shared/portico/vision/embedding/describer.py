"""Describes whole and partial faces by their embeddings.

A template has `vectors`, (3, size): one for each of VIEWS.
A description has `sums`, (4, size), and `weights`, (4,): the weighted embeddings of each of PARTS.
"""

import hashlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from portico.vision.describer import Arrays, Strangers
from portico.vision.embedding.filling import filled, mirrored
from portico.vision.embedding.index import VIEWS, EmbeddingIndex
from portico.vision.face import Face, Picture, flipped
from portico.vision.geometry import Floats
from portico.vision.parts import PARTS, cut_to, part_of, worth

_REVISION = b"9"  # raise it when a change of code changes templates or scores


class Embedder(Protocol):
    digest: bytes  # differs whenever its embeddings would

    def __call__(self, grey: Picture) -> Floats: ...


class NeuralDescriber:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.model_hash = hashlib.sha256(embedder.digest + _REVISION).hexdigest()

    def template(self, face: Face, description: Arrays | None = None) -> Arrays:
        described = description or self.describe(face)
        whole = described["sums"].sum(axis=0) / described["weights"].sum()
        halves = [self.descriptor(cut_to(face, view)) for view in VIEWS[1:]]
        return {"vectors": np.array([whole, *halves], np.float16)}

    def condense(self, templates: Sequence[Arrays], weights: Floats) -> Sequence[Arrays]:
        """The mean of a person's photos is a better likeness than any one, and is one try for a stranger."""
        if len(templates) == 1:
            return templates
        return [{"vectors": np.average([each["vectors"] for each in templates], axis=0, weights=weights)}]

    def describe(self, face: Face, update: int | None = None) -> Arrays:
        """By the face and its mirror image. A walk's updates take turns with the two, which does as well."""
        part = part_of(face.visible)
        looks = [face, mirrored(face) if part == "side" else flipped(face)]
        if update is not None:
            looks = [looks[update % 2]]
        weights = np.zeros(len(PARTS), np.float32)
        weights[PARTS.index(part)] = worth(face)
        vector = np.mean([self.descriptor(look) for look in looks], axis=0)
        return {"sums": np.outer(weights, vector), "weights": weights}

    def descriptor(self, face: Face) -> Floats:
        return self._embedder(filled(face))

    def new_index(self, strangers: Strangers) -> EmbeddingIndex:
        return EmbeddingIndex(strangers)
