"""Simulated cameras: each lights and degrades every face in its own way, as a real one does."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from portico.vision.face import FACE_SIZE, as_grey

_ROWS, _COLUMNS = np.indices((FACE_SIZE, FACE_SIZE), dtype=np.float32)


def _bump(x, y, width, height):
    return np.exp(-0.5 * (((_COLUMNS - x) / width) ** 2 + ((_ROWS - y) / height) ** 2))


_OVAL = np.hypot((_COLUMNS - 56) / 44, (_ROWS - 58) / 64)
_HEAD = cv2.GaussianBlur((_OVAL < 1).astype(np.float32), (0, 0), 4)
# An average head, in the aligned face's pixels: skull, nose, eye sockets, cheeks, lips and chin.
_DEPTH = (
    cv2.GaussianBlur(42 * np.sqrt(np.maximum(1 - _OVAL**2, 0)), (0, 0), 2)
    + 11 * _bump(56, 71, 5.5, 5.5)
    + 6 * _bump(56, 59, 4, 9)
    - 6 * (_bump(39, 52, 9, 5.5) + _bump(73, 52, 9, 5.5))
    + 2.5 * (_bump(33, 69, 9, 8) + _bump(79, 69, 9, 8))
    + 4 * _bump(56, 91, 12, 4.5)
    + 5 * _bump(56, 109, 12, 5)
)
_SLOPE_DOWN, _SLOPE_ACROSS = np.gradient(_DEPTH)


def _shading(light):
    """Lambert's law with cast shadows. `light` is where the lamp is: x + iy, in radians from the lens."""
    angle = abs(light)
    along = light / angle
    facing = np.cos(angle) - np.sin(angle) * (along.real * _SLOPE_ACROSS + along.imag * _SLOPE_DOWN)
    lit = np.ones_like(_DEPTH)
    for step in range(2, 40, 2):
        x, y = _COLUMNS + np.float32(step * along.real), _ROWS + np.float32(step * along.imag)
        lit[cv2.remap(_DEPTH, x, y, cv2.INTER_LINEAR) > _DEPTH + step / np.tan(angle)] = 0
    lambert = np.maximum(facing, 0) / np.sqrt(1 + _SLOPE_ACROSS**2 + _SLOPE_DOWN**2)
    return (lambert * cv2.GaussianBlur(lit, (0, 0), 1.2)).astype(np.float32)


@dataclass(frozen=True)
class Camera:
    light: complex | None = None  # None leaves each photo its own light
    strength: float = 1  # how far the lamp replaces that light
    ambient: float = 0.1
    background: float = 1  # its brightness, beside the face's
    gamma: float = 1
    level: float = 120  # the face's mean grey level
    blur: float = 0.01  # pixels of the aligned face
    grain: float = 0  # grey levels
    jpeg_quality: int = 95

    @classmethod
    def with_lamp(cls, random):
        """One lamp: beside the lens, as for infrared, or anywhere up to 65° from it."""
        beside_lens = random.random() < 0.4
        angle = random.uniform(0.05, 0.3) if beside_lens else random.uniform(0.4, 1.15)
        return cls(
            light=angle * np.exp(2j * np.pi * random.random()),
            strength=random.uniform(0.3, 1),
            ambient=random.uniform(0.02, 0.15),
            background=random.uniform(0.05, 0.5),
            gamma=random.uniform(0.4, 0.9) if beside_lens else random.uniform(0.8, 1.3),
            level=random.uniform(70, 150),
            blur=random.uniform(0.1, 0.9),
            grain=random.uniform(0, 4),
        )

    @classmethod
    def poor(cls, random):
        """Dim, blurred and grainy, each to any degree."""
        return cls(
            level=(level := np.exp(random.uniform(np.log(6), np.log(140)))),
            blur=4 * random.random() ** 3 + 0.1,
            grain=np.sqrt(level) * random.random() ** 2,
            jpeg_quality=int(random.integers(70, 100)),
        )

    def take(self, face, random):
        picture = as_grey(face.image).astype(np.float32) + 1
        if self.light is not None:
            own_light = cv2.GaussianBlur(picture, (0, 0), 9)
            turned = self.light + complex(*random.normal(0, 0.08, 2))  # nobody faces the lamp alike
            lamp = _HEAD * (_shading(turned) + self.ambient) + (1 - _HEAD) * self.background / 2
            lit = (picture / own_light**0.8) ** self.gamma * lamp
            picture = picture ** (1 - self.strength) * lit**self.strength
        picture = cv2.GaussianBlur(picture, (0, 0), self.blur)
        picture *= self.level * np.exp(random.normal(0, 0.15)) / picture[_OVAL < 0.7].mean()
        picture += random.normal(0, self.grain, picture.shape)
        grey = np.rint(picture).clip(0, 255).astype(np.uint8)
        jpeg = cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality))[1]
        return replace(face, image=cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
