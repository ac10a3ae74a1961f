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

_LAYOUT = b"4"  # to be changed whenever templates or descriptions do
_WHOLE_LOOKS, _PARTIAL_LOOKS = 2, 4  # embeddings for one update


class NeuralDescriber:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.model_hash = hashlib.sha256(embedder.digest + _LAYOUT).hexdigest()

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
        """The best faces take turns, and every other look is at a mirror image."""
        faces = sorted(faces, key=worth, reverse=True)
        looks = _WHOLE_LOOKS if part_of(faces[0].visible) == "whole" else _PARTIAL_LOOKS
        chosen = [faces[look % len(faces)] for look in range(min(looks, 2 * len(faces)))]
        weights = np.zeros((len(PARTS), len(chosen)), np.float32)
        vectors = []
        for look, face in enumerate(chosen):
            part = part_of(face.visible)
            other_way = mirrored if part == "side" else flipped
            turn = look + (look // len(faces) if len(faces) % 2 == 0 else 0)
            vectors.append(self.glance(other_way(face) if turn % 2 else face))
            weights[PARTS.index(part), look] = worth(face)
        return {"sums": weights @ np.array(vectors), "weights": weights.sum(axis=1)}

    def glance(self, face: Face) -> Floats:
        return self._embedder(filled(face))

    def new_index(self, strangers: Strangers) -> EmbeddingIndex:
        return EmbeddingIndex(strangers)
