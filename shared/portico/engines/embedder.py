"""An ArcFace-style network: an aligned face in, a unit vector out."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from portico.engines.graph import streamlined
from portico.errors import ModelError
from portico.vision.face import FACE_SIZE, Picture
from portico.vision.geometry import Floats
from portico.vision.runtime import DEFAULT_PROVIDER, open_session


@dataclass(frozen=True)
class InputFormat:
    """The network is given (pixel - mean) / std, with pixels from 0 to 255. The defaults are SFace's."""

    channels: Literal["rgb", "bgr"] = "rgb"  # the order of the other two; a grey face is the same in both
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[float, float, float] = (1, 1, 1)


class OnnxEmbedder:
    def __init__(self, file: Path, input_format: InputFormat, provider: str = DEFAULT_PROVIDER) -> None:
        model = file.read_bytes()
        self._session = open_session(streamlined(model, file.name), file.name, provider)
        self._input = self._session.get_inputs()[0]
        sizes = zip(self._input.shape, (1, 3, FACE_SIZE, FACE_SIZE), strict=False)
        fits = len(self._input.shape) == 4 and all(a == b or not isinstance(a, int) for a, b in sizes)
        if not fits or self._input.type != "tensor(float)" or len(self._session.get_inputs()) > 1:
            raise ModelError(f"{file.name} is not an embedder: it must take 1×3×112×112 floats")
        self._name = file.name
        self._mean = np.array(input_format.mean, np.float32).reshape(3, 1, 1)
        self._std = np.array(input_format.std, np.float32).reshape(3, 1, 1)
        self.digest = hashlib.sha256(model).digest() + self._mean.tobytes() + self._std.tobytes()

    def __call__(self, grey: Picture) -> Floats:
        batch = ((grey - self._mean) / self._std)[None]
        vector: Floats = self._session.run(None, {self._input.name: batch})[0].ravel()
        length = float(np.linalg.norm(vector))
        if not 0 < length < np.inf:
            raise ModelError(f"{self._name} gives no usable embedding: check its mean and std")
        return vector / length
