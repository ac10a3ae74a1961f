"""Where a walker's face will be, and how well a face that is found fits that.

People walk at a steady speed in the room, so their faces speed up in the picture as they come near. What
changes steadily is their depth, the inverse of the face's size, and a Kalman filter follows that.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

from portico.vision.face import Location

# Standard deviations, rounded from the real crowd's walks.
_SIZE_ERROR = 0.6  # of a face's size as read, for each eye distance of its landmarks' expected error
_ANY_SPEED = 0.45  # of the depth, in a second: a newcomer's speed towards the camera or away
_SPEED_CHANGE = 0.12  # the same for how much that speed changes within a second
_PLACE_ERROR = 0.3  # eye distances, in the next frame
# Eye distances a second off the predicted path. People sway and turn, but they keep their height.
_SIDEWAYS, _UP_OR_DOWN = 3.0, 0.6
_ANY_DRIFT = 2.0  # more in both, while there is no path yet
_STEP = 0.5  # seconds over which the drift across the picture is averaged
_MOST_GROWTH = 2.5  # times its size, in one prediction
_LONGEST_GUESS = 1.0  # seconds ahead, at most, that a face is looked for
_BEST_SPREAD = 0.02  # of a prediction for the next frame: the product of its three errors


@dataclass(frozen=True, slots=True)
class Motion:
    location: Location
    at: float
    depth: float
    variance: float  # of the depth
    speed_variance: float
    covariance: float = 0
    speed: float = 0  # depth a second
    drift: complex = 0j  # pixels a second over the face's size squared, which a straight walk keeps steady
    known_for: float = 0  # seconds

    @classmethod
    def start(cls, location: Location, error: float, at: float) -> Self:
        depth = 1 / location.unit
        return cls(location, at, depth, _noise(location, error), (_ANY_SPEED * depth) ** 2)

    def corrected(self, location: Location, error: float, at: float) -> "Motion":
        ahead, step = self._advanced(at), max(at - self.at, 1e-3)
        total, surprise = ahead.variance + _noise(location, error), 1 / location.unit - ahead.depth
        gain, speed_gain = ahead.variance / total, ahead.covariance / total
        drift = (location.centre - self.location.centre) / (step * location.unit * self.location.unit)
        share = min(step / min(self.known_for + step, _STEP), 1)
        return Motion(
            location,
            at,
            depth=max(ahead.depth + gain * surprise, 1 / (_MOST_GROWTH * location.unit)),
            variance=ahead.variance * (1 - gain),
            speed_variance=ahead.speed_variance - speed_gain * ahead.covariance,
            covariance=ahead.covariance * (1 - gain),
            speed=self.speed + speed_gain * surprise,
            drift=self.drift + share * (drift - self.drift),
            known_for=self.known_for + step,
        )

    def stopped(self, at: float) -> "Motion":
        """Nothing in the picture has moved until now."""
        still = Motion(
            self.location, at, 1 / self.location.unit, self.variance, (_SPEED_CHANGE * self.depth) ** 2
        )
        return replace(still, known_for=_STEP)

    def predict(self, at: float) -> Location:
        last, at = self.location, min(at, self.at + _LONGEST_GUESS)
        unit = 1 / max(self.depth + self.speed * (at - self.at), self.depth / _MOST_GROWTH)
        return Location(self._centre(at, unit) + (last.landmarks - last.centre) * (unit / last.unit))

    def cost(self, location: Location, error: float, at: float) -> float:
        """The negative log-likelihood of finding the face there: 0 for a perfect fit in the next frame."""
        ahead, known = self._advanced(at), min(self.known_for / _STEP, 1)
        size_error = math.sqrt(ahead.variance + _noise(location, error)) * location.unit
        x_error, y_error = (
            _PLACE_ERROR + (at - self.at) * (rate + (1 - known) * _ANY_DRIFT)
            for rate in (_SIDEWAYS, _UP_OR_DOWN)
        )
        size = (ahead.depth * location.unit - 1) / size_error
        miss = (location.centre - self._centre(at, location.unit)) / location.unit
        misfit = (miss.real / x_error) ** 2 + (miss.imag / y_error) ** 2 + size**2
        return misfit / 2 + math.log(x_error * y_error * size_error / _BEST_SPREAD)

    def rescaled(self, across: float, down: float) -> "Motion":
        growth = math.sqrt(across * down)
        return replace(
            self,
            location=self.location.rescaled(across, down),
            depth=self.depth / growth,
            variance=self.variance / growth**2,
            speed_variance=self.speed_variance / growth**2,
            covariance=self.covariance / growth**2,
            speed=self.speed / growth,
            drift=self.drift / growth,
        )

    def _centre(self, at: float, unit: float) -> complex:
        return self.location.centre + self.drift * (at - self.at) * self.location.unit * unit

    def _advanced(self, at: float) -> "Motion":
        """The filter's prediction: only the depth and the variances are meant."""
        step, change = at - self.at, (_SPEED_CHANGE * self.depth) ** 2
        return Motion(
            self.location,
            at,
            depth=self.depth + self.speed * step,
            variance=self.variance
            + step * (2 * self.covariance + step * (self.speed_variance + step * change / 3)),
            covariance=self.covariance + step * (self.speed_variance + step * change / 2),
            speed_variance=self.speed_variance + step * change,
        )


def _noise(location: Location, error: float) -> float:
    """The variance of a depth as read."""
    return (_SIZE_ERROR * error / location.unit) ** 2
