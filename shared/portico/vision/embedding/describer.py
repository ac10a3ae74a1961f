"""Describes faces by their embeddings."""

import hashlib
from collections.abc import Sequence

import numpy as np

from portico.vision.describer import Arrays
from portico.vision.embedding.embedder import Embedder
from portico.vision.face import Face
from portico.vision.geometry import Floats


class NeuralDescriber:
    def __init__(self, embedder: Embedder) -> None:
        self._embed = embedder
        self.model_hash = hashlib.sha256(embedder.digest).hexdigest()

    def template(self, face: Face) -> Arrays:
        return {"vector": self._embed(face.image)}

    def describe(self, faces: Sequence[Face]) -> Arrays:
        return {"vector": np.sum([face.quality * self._embed(face.image) for face in faces[:2]], axis=0)}

    def new_index(self) -> "EmbeddingIndex":
        return EmbeddingIndex()


class EmbeddingIndex:
    def __init__(self) -> None:
        self._vectors: list[Floats] = []

    def add(self, templates: Sequence[Arrays]) -> None:
        self._vectors += [template["vector"] for template in templates]

    def remove(self, rows: Sequence[int]) -> None:
        self._vectors = list(np.delete(self._vectors, rows, axis=0))

    def scores(self, evidence: Sequence[Arrays]) -> Floats:
        total = np.sum([arrays["vector"] for arrays in evidence], axis=0)
        scores: Floats = np.array(self._vectors) @ total / np.linalg.norm(total)
        return scores
