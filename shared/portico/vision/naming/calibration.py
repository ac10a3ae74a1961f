"""How high strangers score."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Calibration:
    """Statistics only: nothing here describes a face."""

    people: int
