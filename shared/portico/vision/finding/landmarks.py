"""The landmark network: from a rough guess to five landmarks, on whole and cut faces alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from portico.vision.exposure import graininess, level_of
from portico.vision.face import Location, Mask, Picture
from portico.vision.finding import window
from portico.vision.finding.texture import texture_of
from portico.vision.geometry import Floats, Similarity
from portico.vision.runtime import open_session
from portico.vision.view import View

_SETTLED = 0.12  # eye distances; after a smaller correction, another look changes little
_CENTRED = 0.04  # eye distances: half a pixel of a window
_MOST_LOOKS = 4
_HOPELESS = -4.0  # a logit
_MIN_VISIBLE = 0.12  # the network was never shown less of a face


@dataclass(frozen=True)
class Window:
    """A small grey picture of one face, as the network saw it."""

    picture: Picture
    visible: Mask
    frame_to_window: Similarity
    graininess: float

    @staticmethod
    def framing(location: Location) -> Similarity:
        return location.face_to_frame.inverse().then(window.FACE_TO_WINDOW)

    @classmethod
    def around(cls, view: View, location: Location) -> "Window":
        to_window = cls.framing(location)
        picture, visible = view.square(to_window, window.SIZE)
        level = level_of(picture[window.FACE], view.overview.full_range, visible[window.FACE])
        return cls(picture, visible, to_window, graininess(view.noise, level))

    @cached_property
    def in_picture(self) -> float:
        """The share of the face, brows to mouth."""
        return np.count_nonzero(self.visible[window.FEATURE_ROWS, window.FEATURE_COLUMNS]) / len(
            window.FEATURES
        )

    @cached_property
    def texture(self) -> Floats:
        return texture_of(self.picture, self.visible)


@dataclass(frozen=True, slots=True)
class Detection:
    """What the network makes of one window."""

    location: Location
    error: float  # expected, over the visible part, in eye distances
    is_face: float  # a logit
    correction: float  # how far the landmarks lie from the guess, in eye distances
    covered: Floats  # logits, in cells over the window: something is in front
    window: Window

    def centred(self, view: View) -> "Detection":
        """With its window where the face was found, so that textures of two frames line up."""
        return (
            self if self.correction < _CENTRED else replace(self, window=Window.around(view, self.location))
        )


class LandmarkNetwork:
    FILE = Path(__file__).with_name("landmarks.onnx")

    def __init__(self) -> None:
        self._session = open_session(self.FILE.read_bytes(), self.FILE.name)

    def read(self, view: View, guesses: Sequence[Location]) -> list[Detection]:
        """One look at each guess."""
        if not guesses:
            return []
        windows = [Window.around(view, guess) for guess in guesses]
        inputs = np.empty((len(windows), 2, window.SIZE, window.SIZE), np.float32)
        for row, seen in zip(inputs, windows, strict=True):
            window.fill_input(row, seen.picture, seen.visible)
        outputs = self._session.run(None, {"windows": inputs})[0]
        offsets = outputs[:, window.OFFSETS].astype(float).view(complex)
        landmarks = window.RESTING + offsets * window.UNIT
        errors = np.exp(outputs[:, window.LOG_ERROR] + window.USUAL_LOG_ERROR).tolist()
        corrections = (np.abs(offsets.sum(axis=1)) / 5).tolist()
        return [
            Detection(
                Location(seen.frame_to_window.inverse()(landmarks[row])),
                errors[row],
                float(outputs[row, window.IS_FACE]) if seen.in_picture > _MIN_VISIBLE else -np.inf,
                corrections[row],
                outputs[row, window.COVERED].reshape(window.COVER_CELLS, -1),
                seen,
            )
            for row, seen in enumerate(windows)
        ]

    def settle(self, view: View, guesses: Sequence[Location], at_least: int = 1) -> list[Detection]:
        """Look again from each result, until it stays put."""
        detections = self.read(view, guesses)
        for looks in range(1, _MOST_LOOKS):
            rows = [
                row
                for row, detection in enumerate(detections)
                if detection.is_face > _HOPELESS and (looks < at_least or detection.correction > _SETTLED)
            ]
            for row, detection in zip(
                rows, self.read(view, [detections[row].location for row in rows]), strict=True
            ):
                detections[row] = detection
        return detections


def surest_of_each(detections: Sequence[Detection]) -> list[Detection]:
    """One detection of each face: the surest."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda detection: -detection.is_face):
        if not any(other.location.holds(detection.location) for other in kept):
            kept.append(detection)
    return kept
