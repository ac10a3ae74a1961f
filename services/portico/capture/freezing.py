"""Noticing a camera that goes on sending one and the same picture."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from av import VideoFrame

from portico.capture.raw import Decode, RawFrame

FROZEN = "its picture is frozen or blank: it sends the same frame over and over"

_KEY_FRAMES = 4
_SECONDS = 15  # since in MJPEG every frame is a key frame, and a slow camera may repeat a few
_ROW_STEP = 4  # noise is everywhere, so some rows tell as much as all


class FreezeDetector:
    """Only key frames count: between them, an encoder repeats a still room exactly.

    At a key frame the sensor's noise comes through, so a working camera never sends the same one twice.
    """

    def __init__(self) -> None:
        self.frozen_for = 0.0  # seconds; 0 while it is not frozen
        self._rows, self._since, self._count = b"", 0.0, 0
        self._after_key_frame = False

    def follow(self, raw: RawFrame) -> RawFrame:
        """Gives the frame to use in its place."""
        after_key_frame, self._after_key_frame = self._after_key_frame, raw.is_keyframe
        if not raw.is_keyframe:
            return raw
        decode = cache(partial(self._compare, raw.decode, raw.at))
        if not after_key_frame:  # where all are key frames, only those that are decoded anyway count
            decode()
        return replace(raw, decode=decode)

    def note_motion(self) -> None:
        self._rows, self.frozen_for = b"", 0

    def _compare(self, decode: Decode, at: float) -> VideoFrame | None:
        if (frame := decode()) is not None:
            if (rows := _some_rows(frame)) != self._rows:
                self._rows, self._since, self._count = rows, at, 0
            self._count += 1
            frozen = self._count >= _KEY_FRAMES and at - self._since >= _SECONDS
            self.frozen_for = at - self._since if frozen else 0
        return frame


def _some_rows(frame: VideoFrame) -> bytes:
    luma = frame.planes[0]
    rows = np.frombuffer(memoryview(luma), np.uint8).reshape(luma.height, luma.line_size)
    return rows[::_ROW_STEP, : luma.width].tobytes()
