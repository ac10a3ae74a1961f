"""What a door's light and camera do to a training window, drawn at random."""

import math
import random
from typing import cast

import cv2
import numpy as np

from portico.vision.face import Picture
from portico.vision.finding.window import FACE, SIZE
from portico.vision.geometry import Floats

_FIELDS = 512
_MOST_GRAIN = 0.25  # of the face's level; under more, nobody could say that it is a face


class RandomCamera:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"camera {seed}")
        numbers = np.random.default_rng(seed)
        white = numbers.standard_normal((_FIELDS, SIZE, SIZE), np.float32)
        # Coding and enlarging clump the grain.
        grains = [cv2.GaussianBlur(field, (3, 3), numbers.uniform(0.2, 0.8)) for field in white]
        self._grains = [field / field.std() for field in grains]
        coarse = [numbers.standard_normal((n, n), np.float32) for n in numbers.integers(2, 6, _FIELDS)]
        self._smooth = [cv2.resize(field, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC) for field in coarse]

    def smooth_field(self) -> Floats:
        return cast(Floats, self._random.choice(self._smooth))

    def spoil(self, window: Picture, relief: Floats) -> Picture:
        """`relief` is about 1 in the middle of the head, and 0 behind it."""
        picture = cv2.pow(window / np.float32(255), math.exp(self._random.uniform(-0.5, 0.6)))
        return self._exposed(self._blurred(cast(Floats, picture) * self._light(relief)))

    def _light(self, relief: Floats) -> Floats:
        uniform, kind = self._random.uniform, self._random.random()
        light: Floats = np.exp(self.smooth_field() * uniform(0, 0.75) ** 2)
        if kind < 0.15:  # an infrared lamp beside the lens lights what is near, and what faces it
            light *= uniform(0.02, 0.3) + np.tanh(relief * uniform(1.5, 2.5)) ** 2
        elif kind < 0.3:  # daylight behind the walker
            light *= 1 + uniform(1, 6) * np.clip(1 - relief / 0.4, 0, 1)
        elif kind < 0.45:  # sun from one side
            light *= np.exp(cv2.Sobel(relief, -1, 1, 0) * uniform(-2.5, 2.5))
        return light

    def _blurred(self, picture: Floats) -> Floats:
        if self._random.random() < 0.5:
            return picture
        across, down = (0.3 + self._random.uniform(0, 1.1) ** 2 for _ in "xy")
        return cast(Floats, cv2.GaussianBlur(picture, (0, 0), across, sigmaY=down))

    def _exposed(self, picture: Floats) -> Picture:
        uniform = self._random.uniform
        level = math.exp(uniform(2, 3.4) if self._random.random() < 0.3 else uniform(3.2, 5.1))
        grain = self._random.choice(self._grains) * min(uniform(0, 2) ** 2, _MOST_GRAIN * level)
        exposed = picture * (level / (float(picture[FACE].mean()) + 1e-3)) + grain + uniform(0, 16)
        return cast(Picture, exposed.clip(0, 255).round().astype(np.uint8))
