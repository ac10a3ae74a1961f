"""Telling motion from the sizes of predicted packets, where the stream is steady enough for that.

Each packet is compared with the one at the same place after the previous key frame, since encoders repeat a
pattern: sharpening after a key frame, B-frames, a clock's tick. A smaller packet counts like a larger one,
for a walker may hide grain, and a constant bitrate takes bytes back.
"""

import math
from collections import deque

_WINDOW = 1.0  # seconds over which deviations add up
# A lone face that crossed or peeped in for a second cost 4.1 to 11 times its area's share of a key frame,
# with x264 and x265 at qualities from 15 to 35. One with a body costs more.
_FACE_COST = 3.5
_FACE_SHAPE = 4 / 3
_STEADY_INTERVALS = 2  # from key frame to key frame, each like the one before
_MARGIN, _LEAST_ALARM = 2, 60  # times the usual deviation, plus bytes
_PADDED_RUN, _PADDED_SPREAD = 4, 4  # so many packets in a row within so many bytes were filled up to a size
_HEADER_BYTES, _PIXELS_A_BYTE = 64, 20_000  # at most, in a packet that says only that nothing changed
_MOST_PLACES = 600  # a bound on memory, for a stream with hardly any key frames


class PacketSizes:
    def __init__(self, min_face: int) -> None:
        self.is_clear = self.stirs = False
        self._face_pixels = _FACE_SHAPE * min_face**2
        self._previous: list[int] = []
        self._current: list[int] = []
        self._window: deque[tuple[float, int]] = deque()  # times and deviations
        self._sum = 0  # of those
        self._worst = math.inf  # the window's largest sum since the key frame
        self._usual = deque([math.inf], maxlen=_STEADY_INTERVALS)
        self._alarm = 0.0

    def note(self, size: int, is_keyframe: bool, at: float, pixels: int) -> None:
        if is_keyframe:
            self._begin_interval(face_bytes=_FACE_COST * size * self._face_pixels / max(pixels, 1))
            return
        place, deviation = len(self._current), math.inf
        if place < _MOST_PLACES:
            self._current.append(size)
            if self._previous and not self._is_padded(pixels):
                expected = self._previous[min(place, len(self._previous) - 1)]
                deviation = self._add_to_window(at, abs(size - expected))
        self._worst, self.stirs = max(self._worst, deviation), deviation > self._alarm

    def _add_to_window(self, at: float, deviation: int) -> int:
        self._window.append((at, deviation))
        self._sum += deviation
        while at - self._window[0][0] >= _WINDOW or len(self._window) > _MOST_PLACES:
            self._sum -= self._window.popleft()[1]
        return self._sum

    def _begin_interval(self, face_bytes: float) -> None:
        self._usual.append(self._worst)
        self._previous, self._current, self._worst = self._current, [], 0
        usual = max(self._usual)
        self.is_clear = usual < face_bytes
        self._alarm = min(_MARGIN * usual + _LEAST_ALARM, face_bytes)

    def _is_padded(self, pixels: int) -> bool:
        run = self._current[-_PADDED_RUN:]
        return (
            len(run) == _PADDED_RUN
            and max(run) - min(run) <= _PADDED_SPREAD
            and min(run) > _HEADER_BYTES + pixels / _PIXELS_A_BYTE
        )
