"""The landmark network: from a rough guess to five landmarks, on whole and cut faces alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.face import Location, Mask, Picture, inside, warp
from portico.vision.finding import window
from portico.vision.geometry import Similarity
from portico.vision.runtime import open_session

_SETTLED = 0.12  # eye distances; after a smaller correction, another look changes little
_MOST_LOOKS = 4
_HOPELESS = -4.0  # a logit
_MIN_VISIBLE = 0.12  # the network was never shown less of a face
_ROWS, _COLUMNS = (np.indices((window.SIZE, window.SIZE))[:, ::2, ::2] - window.SIZE / 2) / window.UNIT
_OVAL = np.hypot(_COLUMNS / 1.1, _ROWS / 1.45) < 1  # a face, at half size
_MIN_SHARED = 30  # of the oval's 300 cells


@dataclass(frozen=True)
class Window:
    """A small grey picture of one face, as the network saw it."""

    picture: Picture
    visible: Mask
    frame_to_window: Similarity

    @classmethod
    def around(cls, grey: Picture, location: Location) -> "Window":
        to_window = location.face_to_frame.inverse().then(window.FACE_TO_WINDOW)
        return cls(warp(grey, to_window, window.SIZE), inside(grey.shape, to_window, window.SIZE), to_window)

    @cached_property
    def in_picture(self) -> float:
        """The share of the face, brows to mouth."""
        return np.count_nonzero(self.visible[window.FEATURE_ROWS, window.FEATURE_COLUMNS]) / len(
            window.FEATURES
        )

    @property
    def brightness(self) -> float:
        return cv2.mean(self.picture[::2, ::2], (self.visible[::2, ::2] & _OVAL).view(np.uint8))[0]

    @cached_property
    def _texture(self) -> NDArray[np.float32]:
        """Local contrast at half size: what stays when a face walks through changing light."""
        half = cv2.resize(self.picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
        fine, coarse = (cv2.GaussianBlur(half, (0, 0), sigma) for sigma in (0.5, 1.5))
        texture: NDArray[np.float32] = np.divide(fine - coarse, coarse + 8)
        limit = cv2.mean(np.abs(texture), _OVAL.view(np.uint8))[0]  # or one bright edge outweighs the face
        return texture.clip(-limit, limit)

    def likeness(self, other: "Window") -> float:
        """Concordance over what both show of the face: about 0.85 between frames, 0.4 between people."""
        both = self.visible[::2, ::2] & other.visible[::2, ::2] & _OVAL
        if np.count_nonzero(both) < _MIN_SHARED:
            return 0
        a, b = self._texture[both], other._texture[both]
        a -= a.sum() / len(a)
        b -= b.sum() / len(b)
        return float(2 * (a @ b) / (a @ a + b @ b + 1e-9))


@dataclass(frozen=True, slots=True)
class Reading:
    location: Location
    error: float  # expected, over the visible part, in eye distances
    is_face: float  # a logit
    correction: float  # how far the landmarks lie from the guess, in eye distances
    covered: NDArray[np.float32]  # logits, in cells over the window: something is in front
    window: Window


class LandmarkNetwork:
    FILE = Path(__file__).with_name("landmarks.onnx")

    def __init__(self) -> None:
        self._session = open_session(self.FILE.read_bytes(), self.FILE.name)

    def read(self, grey: Picture, guesses: Sequence[Location]) -> list[Reading]:
        """One look at each guess."""
        if not guesses:
            return []
        windows = [Window.around(grey, guess) for guess in guesses]
        inputs = np.empty((len(windows), 2, window.SIZE, window.SIZE), np.float32)
        for row, seen in zip(inputs, windows, strict=True):
            window.fill_input(row, seen.picture, seen.visible)
        outputs = self._session.run(None, {"windows": inputs})[0]
        offsets = outputs[:, window.OFFSETS].astype(float).view(complex)
        landmarks = window.RESTING + offsets * window.UNIT
        errors = np.exp(outputs[:, window.LOG_ERROR] + window.USUAL_LOG_ERROR).tolist()
        corrections = (np.abs(offsets.sum(axis=1)) / 5).tolist()
        return [
            Reading(
                Location(seen.frame_to_window.inverse()(landmarks[row])),
                errors[row],
                float(outputs[row, window.IS_FACE]) if seen.in_picture > _MIN_VISIBLE else -np.inf,
                corrections[row],
                outputs[row, window.COVERED].reshape(window.COVER_CELLS, -1),
                seen,
            )
            for row, seen in enumerate(windows)
        ]

    def settle(self, grey: Picture, guesses: Sequence[Location], at_least: int = 1) -> list[Reading]:
        """Look again from each result, until it stays put."""
        readings = self.read(grey, guesses)
        for looks in range(1, _MOST_LOOKS):
            rows = [
                row
                for row, reading in enumerate(readings)
                if reading.is_face > _HOPELESS and (looks < at_least or reading.correction > _SETTLED)
            ]
            for row, reading in zip(
                rows, self.read(grey, [readings[row].location for row in rows]), strict=True
            ):
                readings[row] = reading
        return readings


def distinct(readings: Sequence[Reading]) -> list[Reading]:
    """One reading of each face: the surest."""
    kept: list[Reading] = []
    for reading in sorted(readings, key=lambda reading: -reading.is_face):
        if not any(_explains(other.location, reading) for other in kept):
            kept.append(reading)
    return kept


def _explains(face: Location, reading: Reading) -> bool:
    """At the picture's edge, a wrinkled forehead can pass for the mouth of a face above it."""
    mouth = complex(reading.location.landmarks[3:].mean())
    on_its_head = reading.window.in_picture < 1 and abs(mouth - face.centre) < 1.5 * face.unit
    return on_its_head or face.holds(reading.location)
