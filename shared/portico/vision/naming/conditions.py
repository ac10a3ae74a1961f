"""The conditions in which a face was taken: its light, noise and sharpness, judged from its pixels alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from portico.vision.exposure import TO_SIGMA, grain_of
from portico.vision.face import Face, as_grey
from portico.vision.fitted import Fitted
from portico.vision.geometry import Floats
from portico.vision.parts import FEATURES

# Below this clarity a face is not enrolled, and its failure to match says nothing. A quarter of what the
# embedder would see in a clean picture is lost by then.
CLEAR = 0.75

_COLUMNS, _ROWS = 8, 9
_CELLS = _COLUMNS * _ROWS
_LEAST_SEEN = 0.4  # of a cell
_BLURS = (0.8, 1.6, 3.2, 6.4)  # pixels; between them lie four bands of detail, an octave apart
_TEXTURE_WEIGHT = 3  # its logarithms vary about a third as much as the cells' do

# What `measure` gives. The last three are in grey levels.
_LIGHT = slice(0, _CELLS)  # each cell's log brightness, beside the face's; NaN where it was not seen
_LEVEL, _NOISE, _BANDS = _CELLS, _CELLS + 1, slice(_CELLS + 2, None)


def _bands(grey: Floats) -> Floats:
    blurred = np.array([grey, *(cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in _BLURS)])
    return blurred[:-1] - blurred[1:]


_NOISE_IN_BANDS = np.linalg.norm(_bands(np.pad(np.ones((1, 1), np.float32), 32)), axis=(1, 2))


def measure(face: Face) -> Floats:
    """Nothing here is fitted, so what is stored of a photo stays right when the model is fitted again."""
    grey, seen = as_grey(face.image).astype(np.float32), face.visible.astype(np.float32)
    cells, shares = (
        cv2.resize(x, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA) for x in (grey * seen, seen)
    )
    level = float(cells.sum() / (shares.sum() + 1e-6)) + 1
    light = np.log(cells / np.maximum(shares, _LEAST_SEEN) / level + 0.1)
    light[shares < _LEAST_SEEN] = np.nan
    # The edge of what is hidden is no detail of the face.
    inner = cv2.erode(face.visible.view(np.uint8), np.ones((5, 5), np.uint8))[FEATURES].view(np.bool_)
    layers = np.array([grain_of(grey), *_bands(grey)])[:, *FEATURES]
    spreads = TO_SIGMA * np.abs(layers[:, inner]).sum(axis=1) / max(inner.sum(), 1)
    return np.concatenate([light.ravel(), [level], spreads]).astype(np.float16)


def appearance(measured: Floats) -> Floats:
    """(n, 77): the pattern of light, then brightness and each band's contrast, as logarithms."""
    values = measured.astype(np.float32)
    level = values[:, _LEVEL, None]
    texture = np.log(np.hstack([level, (values[:, _BANDS] + 0.1) / level]))
    return np.hstack([values[:, _LIGHT], _TEXTURE_WEIGHT * texture])


# What `profiles` gives.
_SIGNATURE, _TEXTURE, _SEEN, _POORNESS = slice(0, -7), slice(-7, -2), -2, -1
PROFILE_SIZE = _CELLS + 5 + 7


@dataclass(frozen=True, slots=True)
class Shared:
    """What one face's conditions have in common with each template's."""

    kinship: Floats
    light: Floats  # 0 to 1, as kinship rises to what chance hardly ever gives
    strong_light: Floats  # 0 to 1, as it rises as far again
    poorness: Floats  # 1 where both have half their clarity


@dataclass(frozen=True)
class ConditionsModel(Fitted):
    """Fitted by `python -m benchmarks.fitting`; docs/naming.md explains each parameter."""

    FILE: ClassVar[Path] = Path(__file__).with_name("conditions.npz")

    usual: Floats  # the mean `appearance` of ordinary photos
    whitening: Floats  # evens out its deviations, and plays down those that belong to the person
    texture_gaps: Floats  # that one pair of unrelated photos in 2 exceeds, and one in 10
    chance_kinship: Floats  # that one such pair in 5 reaches, and one in 200
    noise_curve: Floats  # coding's own noise; the signal-to-noise ratio that halves clarity; steepness
    blur_curve: Floats  # the ratio of fine to coarse detail that halves clarity; steepness

    def clarity(self, measured: Floats) -> Floats:
        """(n,) from 0 to 1: the cosine that is expected between this face's embedding and a clean one's.

        Brightness is no part of it. A dark picture is poor only where its detail sinks into the noise.
        """
        noise, bands = measured[:, _NOISE].astype(float), measured[:, _BANDS].astype(float)
        _, fine, coarse, _ = np.sqrt(np.maximum(bands**2 - (noise[:, None] * _NOISE_IN_BANDS) ** 2, 1e-4)).T
        (floor, half_noise, noise_slope), (half_blur, blur_slope) = self.noise_curve, self.blur_curve
        lost_to_noise = (half_noise * np.hypot(noise, floor) / coarse) ** noise_slope
        lost_to_blur = (half_blur * coarse / fine) ** blur_slope
        clarity: Floats = 1 / ((1 + lost_to_noise) * (1 + lost_to_blur))
        return clarity

    def deviations(self, measured: Floats) -> Floats:
        """(n, 77): how each face's appearance differs from the usual. A cell that was not seen does not."""
        deviations = appearance(measured) - self.usual
        light = np.ma.masked_invalid(deviations[:, _LIGHT])
        deviations[:, _LIGHT] = (light - light.mean(axis=1, keepdims=True)).filled(0)
        return deviations

    def profiles(self, measured: Floats) -> Floats:
        """(n, PROFILE_SIZE): what two faces' conditions are compared by.

        A signature's length is the root of its deviation's: a strange light counts for more than a
        plain one, but a plain one still counts.
        """
        deviations, seen = self.deviations(measured), np.isfinite(appearance(measured))
        whitened = deviations @ self.whitening * seen
        strength = np.sqrt(np.vecdot(whitened, whitened) / seen.sum(axis=1)) + 1e-9
        signatures, texture = whitened / np.sqrt(strength)[:, None], deviations[:, _CELLS:] / _TEXTURE_WEIGHT
        poorness = 1 - self.clarity(measured)
        return np.column_stack([signatures, texture, seen.sum(axis=1), poorness]).astype(np.float32)

    def kinship(self, profile: Floats, profiles: Floats) -> Floats:
        """How much one face's camera and light are like each of the others'; about 0 for unrelated photos.

        Pictures that differ greatly in brightness, contrast and sharpness are not from one camera.
        """
        products = profiles[:, _SIGNATURE] @ profile[_SIGNATURE]
        same_camera = np.interp(texture_gaps(profile, profiles), self.texture_gaps, (1, 0))
        kinship: Floats = same_camera * products / np.minimum(profiles[:, _SEEN], profile[_SEEN])
        return kinship

    def shared(self, profile: Floats, profiles: Floats) -> Shared:
        kinship, (slight, sure) = self.kinship(profile, profiles), self.chance_kinship
        return Shared(
            kinship=kinship,
            light=np.interp(kinship, (slight, sure), (0, 1)),
            strong_light=np.interp(kinship, (sure, 2 * sure - slight), (0, 1)),
            poorness=4 * profile[_POORNESS] * profiles[:, _POORNESS],
        )


def texture_gaps(profile: Floats, profiles: Floats) -> Floats:
    gaps: Floats = np.linalg.norm(profiles[:, _TEXTURE] - profile[_TEXTURE], axis=1)
    return gaps


def pooled(profiles: Floats, weights: Floats) -> Floats:
    """The profile of a weighted mean of faces. Like their mean embedding, it keeps its length."""
    mean: Floats = np.average(profiles, axis=0, weights=weights).astype(np.float32)
    length = np.average(np.linalg.norm(profiles[:, _SIGNATURE], axis=1), weights=weights)
    mean[_SIGNATURE] *= length / (np.linalg.norm(mean[_SIGNATURE]) + 1e-9)
    return mean


def clarity_of(measured: Floats) -> float:
    return float(ConditionsModel.shipped().clarity(measured[None])[0])
