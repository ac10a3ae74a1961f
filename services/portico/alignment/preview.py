"""A camera's picture for the dashboard, which draws the tracks over it."""

from collections.abc import Mapping

import cv2

from portico.alignment.stage import overview_of
from portico.bus.cameras import Preview, PreviewTrack
from portico.bus.messages import Frame
from portico.vision.geometry import Box

_JPEG_QUALITY = 75


def draw_preview(frame: Frame, tracks: Mapping[str, Box]) -> Preview:
    height, width = frame.luma.shape
    _, jpeg = cv2.imencode(".jpg", overview_of(frame).picture(), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    across, down = width * frame.reduction, height * frame.reduction
    boxes = (
        PreviewTrack(track, (box.x / across, box.y / down, box.width / across, box.height / down))
        for track, box in tracks.items()
    )
    return Preview(frame.at, jpeg.tobytes(), tuple(boxes))
