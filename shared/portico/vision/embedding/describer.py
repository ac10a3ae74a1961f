"""Describes whole and partial faces by their embeddings.

A template has `vectors`, (3, size): one for each of VIEWS.
A description has `sums`, (4, size), and `weights`, (4,): the weighted embeddings of each of PARTS.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from portico.vision.describer import Arrays, Strangers
from portico.vision.embedding.embedder import Embedder
from portico.vision.embedding.filling import filled, flipped, mirrored
from portico.vision.embedding.index import VIEWS, EmbeddingIndex
from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.parts import PARTS, cut_to, part_of, worth

_REVISION = b"5"  # raise it when a change of code changes templates or scores
_POOR_QUALITY = 0.5


class NeuralDescriber:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.model_hash = hashlib.sha256(embedder.digest + _REVISION).hexdigest()

    def template(self, face: Face) -> Arrays:
        vectors = np.array([self.glance(cut_to(face, view)) for view in VIEWS])
        vectors[0] = (vectors[0] + self.glance(flipped(face))) / 2
        return {"vectors": vectors.astype(np.float16)}

    def condense(self, templates: Sequence[Arrays]) -> Sequence[Arrays]:
        """The mean of a person's photos is a better likeness than any one, and is one try for a stranger."""
        if len(templates) == 1:
            return templates
        return [{"vectors": np.mean([template["vectors"] for template in templates], axis=0)}]

    def describe(self, faces: Sequence[Face]) -> Arrays:
        faces = sorted(faces, key=worth, reverse=True)
        # The best faces take turns, and every other look is at one turned the other way.
        looks = [(face, (place + lap) % 2) for lap in (0, 1) for place, face in enumerate(faces)]
        looks = looks[: _looks_for(faces[0])]
        weights = np.zeros((len(PARTS), len(looks)), np.float32)
        vectors = []
        for look, (face, turned) in enumerate(looks):
            part = part_of(face.visible)
            turn = mirrored if part == "side" else flipped
            vectors.append(self.glance(turn(face) if turned else face))
            weights[PARTS.index(part), look] = worth(face)
        return {"sums": weights @ np.array(vectors), "weights": weights.sum(axis=1)}

    def glance(self, face: Face) -> Floats:
        return self._embedder(filled(face))

    def new_index(self, strangers: Strangers) -> EmbeddingIndex:
        return EmbeddingIndex(strangers)


def _looks_for(best: Face) -> int:
    """How many embeddings one update is worth. Better faces will outweigh a poor one."""
    if best.quality < _POOR_QUALITY:
        return 1
    return 2 if part_of(best.visible) == "whole" else 4
