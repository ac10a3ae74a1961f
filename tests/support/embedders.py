"""Embedders whose scores are distributed otherwise than the small model's, all made from it."""

import hashlib
from dataclasses import replace
from functools import cache

import numpy as np

from portico.engines.embedder import InputFormat, OnnxEmbedder
from portico.engines.folder import read_folder
from portico.vision.embedding.describer import NeuralDescriber
from portico.vision.sift import unit_length
from tests.support.needs import MODELS, reference

_random = np.random.default_rng(0)
_OFFSET = unit_length(_random.normal(size=128))
_STRETCH = np.exp(0.5 * _random.normal(size=128))
_WIDEN = _random.normal(size=(128, 512))
_WRONG_SCALING = InputFormat("bgr", (127.5,) * 3, (128,) * 3)

# Each name's change to the embedding, and the input format where it is not the model's own.
EMBEDDERS = {
    "plain": (lambda vector: vector, None),
    "offset": (lambda vector: vector + 2 * _OFFSET, None),  # strangers' cosines are near 0.8
    "32 numbers": (lambda vector: vector[:32], None),
    "stretched": (lambda vector: vector * _STRETCH, None),
    "512, none negative": (lambda vector: np.maximum(vector @ _WIDEN, 0), None),
    "wrong input scaling": (lambda vector: vector, _WRONG_SCALING),
    "all at once": (lambda vector: (vector * _STRETCH + _OFFSET)[:64], _WRONG_SCALING),
}


@cache
def remembering(name, input_format=None):
    """A reference embedder, which works out each picture's embedding only once."""
    files = read_folder(reference(MODELS[name]))
    embedder, known = OnnxEmbedder(files.embedder, input_format or files.input_format), {}

    def embed(image):
        key = hashlib.md5(np.ascontiguousarray(image)).digest()
        if key not in known:
            known[key] = embedder(image)
        return known[key]

    embed.digest = embedder.digest
    return embed


class Altered:
    def __init__(self, name):
        self._change, input_format = EMBEDDERS[name]
        self._embed = remembering("small", input_format)
        self.digest = name.encode()

    def __call__(self, image):
        return unit_length(self._change(self._embed(image))).astype(np.float32)


def with_embedder(engine, name):
    return replace(engine, load_describer=lambda: NeuralDescriber(Altered(name)))
