"""A source's frame before anything is spent on it, and the clock that dates it."""

from collections.abc import Callable
from dataclasses import dataclass

from av import VideoFrame

# Gives None for a damaged frame. Where frames stand alone, as in MJPEG, one never asked for is never decoded.
Decode = Callable[[], VideoFrame | None]


def undecoded() -> None:
    """The `Decode` of a frame of the empty door that was never decoded."""


@dataclass(frozen=True, slots=True)
class RawFrame:
    index: int
    at: float
    read_at: float
    decode: Decode
    pixel_shape: float = 1  # a pixel's width over its height
    is_keyframe: bool = False  # of a live camera: a key frame's packet brought it out of the decoder


class Timeline:
    """Turns timestamps that may be missing, repeat or jump into times that only go forward."""

    def __init__(self, start: float, interval: float, longest_gap: float) -> None:
        self.interval = interval
        self.longest_gap = longest_gap
        self.at = start - interval
        self.stamp: float | None = None

    def advance(self, stamp: float | None) -> float:
        step = 0 if stamp is None or self.stamp is None else stamp - self.stamp
        self.stamp = stamp
        self.at += step if 0 < step <= self.longest_gap else self.interval
        return self.at

    def keep_between(self, earliest: float, latest: float) -> float:
        self.at = min(max(self.at, earliest), latest)
        return self.at
