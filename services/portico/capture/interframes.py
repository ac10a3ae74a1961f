"""The frames between analysed ones: which parts of them are sent, so that poor faces can be fused.

Only the picture decides, never a later stage, so a recording always gives the same.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from portico.capture.raw import RawFrame
from portico.capture.upright import UprightFrame
from portico.settings.cameras import Camera
from portico.vision.exposure import GRAINY, graininess, level_of
from portico.vision.geometry import Box
from portico.vision.view import Interframe

_MOST_FRAMES = 5  # between two analysed ones: one more than 30 a second leaves at the usual rate
_SHORTEST_STEP = 0.03  # seconds; a faster camera's frames are thinned out
_MOST_PIXELS = 1920 * 1080  # of all that one message brings
_SAMPLE_STEP = 8  # pixels
_DARKER_PART = 0.3  # a share; hair and a dark bag are less
_EDGE_FACES = 4  # times `min_face`; a cut face that reaches further in has pixels enough in one frame


class SkippedFrames:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._held: deque[RawFrame] = deque(maxlen=_MOST_FRAMES)

    def hold(self, raw: RawFrame) -> None:
        if not self._held or raw.at - self._held[-1].at >= _SHORTEST_STEP:
            self._held.append(raw)

    def clear(self) -> None:
        self._held.clear()

    def worth_sending(
        self, now: UprightFrame, changed: Sequence[Box], noise: float
    ) -> tuple[Interframe, ...]:
        boxes = []
        for box in changed:
            if graininess(noise, _level_within(box, now)) > GRAINY:
                boxes.append(box)
            elif not now.is_keyframe:  # where every frame is one, as in MJPEG, the skipped were not decoded
                boxes += self._at_edges(box, now.box)
        return self._parts(boxes, now.box)

    def _at_edges(self, box: Box, frame: Box) -> list[Box]:
        """The parts of what moved in which the picture's edge may cut a face.

        What reaches far in from below or from the side is a body, whose head is well inside the picture.
        """
        depth, width, height = _EDGE_FACES * self._camera.min_face, frame.width, frame.height
        narrow, low = box.width <= 2 * depth, box.height <= 2 * depth
        strips = (
            (box.x <= 0 and narrow, Box(0, 0, depth, height)),
            (box.y <= 0, Box(0, 0, width, depth)),
            (box.x + box.width >= width and narrow, Box(width - depth, 0, depth, height)),
            (box.y + box.height >= height and low, Box(0, height - depth, width, depth)),
        )
        parts = [box.within(strip) for touches, strip in strips if touches]
        return parts if sum(part.area for part in parts) < box.area else [box]

    def _parts(self, boxes: Sequence[Box], frame: Box) -> tuple[Interframe, ...]:
        """Of as many of the latest frames as one message can carry."""
        affordable = int(_MOST_PIXELS // sum(box.area for box in boxes)) if boxes else 0
        interframes = []
        for raw in list(self._held)[max(len(self._held) - affordable, 0) :]:
            if (decoded := raw.decode()) is None:
                continue
            if (upright := UprightFrame(decoded, raw.pixel_shape, self._camera)).box == frame:
                interframes.append(Interframe(raw.at, tuple(map(upright.close_up, boxes))))
        return tuple(interframes)


def _level_within(box: Box, frame: UprightFrame) -> float:
    """Of its darker part, since the box of a walker against a bright doorway holds much of the doorway."""
    sample = frame.close_up(box).luma[::_SAMPLE_STEP, ::_SAMPLE_STEP]
    return level_of(np.array([[np.quantile(sample, _DARKER_PART)]], np.uint8), frame.full_range)
