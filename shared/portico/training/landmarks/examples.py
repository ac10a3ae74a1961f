"""An endless supply of training windows. Lengths are in eye distances unless said otherwise."""

import cmath
import math
import random
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.training.landmarks.cameras import RandomCamera
from portico.training.landmarks.photos import MIRRORED, LabelledPhoto
from portico.vision.face import Mask, Picture, inside
from portico.vision.finding.window import COVER_CELLS, RESTING, SIZE, UNIT, feature_points, fill_input
from portico.vision.geometry import Floats, Points, Similarity

_CENTRE = complex(RESTING.mean())
_PIXELS = np.arange(SIZE)[None] + 1j * np.arange(SIZE)[:, None]
_X, _Y = _PIXELS.real.astype(np.float32), _PIXELS.imag.astype(np.float32)
_TURNS = (0, 0.3), (0.15, 0.2)  # radians: the mean and the spread of yaw, and of pitch
_MOST_TURN = 0.5  # further, a flat photo would fold over itself
_EYES_RELIEF = 0.8
_MEDICAL_MASK = np.array(
    [-0.95 + 0.35j, 0.2j, 0.95 + 0.35j, 0.85 + 1.3j, 0.3 + 1.85j, -0.3 + 1.85j, -0.85 + 1.3j]
)


@dataclass(frozen=True)
class Batch:
    inputs: NDArray[np.float32]  # (n, 2, SIZE, SIZE)
    offsets: NDArray[np.complex64]  # (n, 5)
    features_seen: NDArray[np.float32]  # (n, len(FEATURES))
    covered: NDArray[np.float32]  # (n, COVER_CELLS ** 2)


class Examples:
    def __init__(self, photos: list[LabelledPhoto], seed: int) -> None:
        self._photos = photos
        self._random = random.Random(seed)
        self._camera = RandomCamera(seed)

    def faces(self, count: int) -> Batch:
        batch = Batch(
            np.empty((count, 2, SIZE, SIZE), np.float32),
            np.empty((count, 5), np.complex64),
            np.empty((count, len(feature_points(RESTING))), np.float32),
            np.empty((count, COVER_CELLS**2), np.float32),
        )
        for row in range(count):
            window, visible, landmarks = self._face()
            covered = self._cover(window, landmarks)
            visible &= self._cut(landmarks, hard=not covered.any())
            fill_input(batch.inputs[row], self._camera.spoil(window, _relief(landmarks)), visible)
            batch.offsets[row] = (landmarks - RESTING) / UNIT
            x, y = np.clip(feature_points(landmarks).view(float), 0, SIZE - 1).astype(int).reshape(-1, 2).T
            batch.features_seen[row] = visible[y, x]
            cells = cv2.resize(covered, (COVER_CELLS, COVER_CELLS), interpolation=cv2.INTER_AREA)
            batch.covered[row] = cells.ravel() / 255
        return batch

    def backgrounds(self, count: int) -> NDArray[np.float32]:
        inputs = np.empty((count, 2, SIZE, SIZE), np.float32)
        for row in range(count):
            window, visible = self._background()
            if self._random.random() < 0.25:
                self._cover(window, RESTING)
            visible &= self._cut(RESTING, hard=True)
            fill_input(inputs[row], self._camera.spoil(window, _relief(RESTING)), visible)
        return inputs

    def _face(self) -> tuple[Picture, Mask, Points]:
        """A face where a rough or a good guess would put it, reshaped a little into somebody else's."""
        gauss = self._random.gauss
        photo = self._random.choice(self._photos)
        doubt = self._random.choice((0.06, 0.1, 0.2, 0.38))
        factor = cmath.exp(complex(gauss(0, 0.6 * doubt), gauss(0, 0.04 + 0.4 * doubt)))
        shift = UNIT * doubt * complex(gauss(0, 1), gauss(0, 1))
        miss = Similarity(factor, _CENTRE - factor * _CENTRE + shift)
        to_window = Similarity.fit(photo.landmarks, RESTING).then(miss)
        landmarks = to_window(photo.landmarks)
        bend_x, bend_y = self._bend(landmarks)
        back = to_window.inverse().matrix.astype(np.float32)
        x, y = _X + bend_x, _Y + bend_y
        from_x, from_y = (across * x + down * y + offset for across, down, offset in back)
        window = cast(
            Picture,
            cv2.remap(photo.picture, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        )
        landmarks = _after_bending(landmarks, bend_x, bend_y)
        visible = inside(photo.picture.shape, to_window, SIZE)
        if self._random.random() < 0.5:
            return window[:, ::-1].copy(), visible[:, ::-1].copy(), (SIZE - 1 - landmarks.conj())[MIRRORED]
        return window, visible, landmarks

    def _bend(self, landmarks: Points) -> tuple[Floats, Floats]:
        """Where each pixel is fetched from. Half of the heads turn, and most of those are seen from above."""
        bend_x, bend_y = (self._camera.smooth_field() * 0.7 for _ in "xy")
        if self._random.random() < 0.5:
            return bend_x, bend_y
        yaw, pitch = (min(max(self._random.gauss(*angle), -_MOST_TURN), _MOST_TURN) for angle in _TURNS)
        height = (_relief(landmarks) - _EYES_RELIEF) * np.float32(abs(landmarks[1] - landmarks[0]))
        nose = complex(landmarks[2])
        return (
            bend_x + (_X - nose.real) * (1 / math.cos(yaw) - 1) - height * math.tan(yaw),
            bend_y + (_Y - nose.imag) * (1 / math.cos(pitch) - 1) - height * math.tan(pitch),
        )

    def _background(self) -> tuple[Picture, Mask]:
        """Anything but a face within the network's reach: clothes, rooms, and scraps of faces."""
        uniform = self._random.uniform
        while True:
            photo = self._random.choice(self._photos)
            height, width = photo.picture.shape
            centre = complex(uniform(0, width), uniform(0, height))
            scale = math.exp(uniform(-1.1, 1.1))
            roll = uniform(-math.pi, math.pi) if self._random.random() < 0.4 else uniform(-0.3, 0.3)
            factor = cmath.rect(scale, roll)
            to_window = Similarity(factor, _CENTRE - factor * centre)
            if not any(_within_reach(to_window(face.landmarks)) for face in photo.faces):
                window = cv2.warpAffine(
                    photo.picture, to_window.matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE
                )
                visible = inside(photo.picture.shape, to_window, SIZE) | (self._random.random() < 0.6)
                return cast(Picture, window), visible

    def _cut(self, landmarks: Points, hard: bool) -> Mask:
        """What a frame's edge leaves: down to one eye, the eyes alone, or the mouth alone."""
        uniform = self._random.uniform
        visible = np.ones((SIZE, SIZE), bool)
        between, across = (landmarks[0] + landmarks[1]) / 2, landmarks[1] - landmarks[0]
        # For each edge: the direction that is lost, and the deepest cut, from between the eyes.
        edges = [(1, -0.3), (-1, -0.3), (1j, 0.15), (1j, 0.15), (-1j, -0.75), (-1j, -0.75)]
        for number in range(self._random.choice((0, 0, 1, 1, 1, 1, 1, 2))):
            outward, deepest = self._random.choice(edges)
            depth = deepest + (uniform(0, 1.3) ** 1.5 if hard and number == 0 else uniform(0.9, 1.8))
            normal = outward * across / abs(across) * cmath.exp(1j * self._random.gauss(0, 0.12))
            on_edge = between + outward * across * depth
            visible &= _X * normal.real + _Y * normal.imag < (on_edge * normal.conjugate()).real
        return visible

    def _cover(self, window: Picture, landmarks: Points) -> Picture:
        """Sometimes put a medical mask, or somebody's head or shoulder, in front. Returns where."""
        uniform = self._random.uniform
        covered = np.zeros((SIZE, SIZE), np.uint8)
        between, across = (landmarks[0] + landmarks[1]) / 2, landmarks[1] - landmarks[0]
        kind = self._random.random()
        if kind < 0.06:
            jitter = np.array([complex(uniform(-0.1, 0.1), uniform(-0.1, 0.12)) for _ in _MEDICAL_MASK])
            outline = between + (_MEDICAL_MASK + jitter) * across
            cv2.fillPoly(covered, [outline.view(float).reshape(-1, 2).astype(np.int32)], 255)
            pleats = uniform(0, 12) * np.sin(_Y * uniform(0.5, 1.5)) + 8 * self._camera.smooth_field()
            thing = np.clip(uniform(10, 245) + pleats, 0, 255).astype(np.uint8)
        elif kind < 0.2:
            radius = uniform(1, 2)
            centre = between + across * (
                0.5j + cmath.rect(radius + uniform(0, 0.9), uniform(-0.4, math.pi + 0.4))
            )
            axes = int(radius * abs(across)), int(radius * abs(across) * uniform(1, 1.3))
            cv2.ellipse(covered, (int(centre.real), int(centre.imag)), axes, 0, 0, 360, 255, -1)
            thing = self._head_at(centre, radius * abs(across)) if kind < 0.13 else self._background()[0]
        else:
            return covered
        np.copyto(window, thing, where=covered > 0)
        return covered

    def _head_at(self, centre: complex, radius: float) -> Picture:
        photo = self._random.choice(self._photos)
        factor = radius / 1.3 / UNIT
        to_window = Similarity.fit(photo.landmarks, RESTING).then(
            Similarity(factor, centre - factor * (_CENTRE - 0.5j * UNIT))
        )
        return cast(
            Picture,
            cv2.warpAffine(photo.picture, to_window.matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE),
        )


def _relief(landmarks: Points) -> Floats:
    """How far each pixel stands out towards the camera, were the head a dome with a nose on it."""
    between, unit = complex(landmarks[:2].mean()), float(abs(landmarks[1] - landmarks[0]))

    def bump(centre: complex, width: float, height: float) -> Floats:
        across, down = (_X[0] - centre.real) / (width * unit), (_Y[:, 0] - centre.imag) / (height * unit)
        return np.outer(np.exp(-(down**2)), np.exp(-(across**2)))

    return bump(between + 0.45j * unit, 1.2, 1.8) + 0.25 * bump(complex(landmarks[2]), 0.25, 0.4)


def _after_bending(landmarks: Points, bend_x: Floats, bend_y: Floats) -> Points:
    """The places whose pixels are fetched from the landmarks, found by iteration."""
    moved = landmarks
    for _ in range(4):
        column, row = np.clip(moved.view(float) + 0.5, 0, SIZE - 1).astype(int).reshape(-1, 2).T
        moved = landmarks - bend_x[row, column] - 1j * bend_y[row, column]
    return moved


def _within_reach(landmarks: Points) -> bool:
    factor = (landmarks[3] + landmarks[4] - landmarks[0] - landmarks[1]) / (2j * 1.15 * UNIT)
    near = abs(landmarks.mean() - _CENTRE) < 1.35 * UNIT * max(abs(factor), 1)
    return bool(near and 0.5 < abs(factor) < 2 and abs(cmath.phase(factor)) < 1)
