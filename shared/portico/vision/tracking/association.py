"""Association: which of a frame's detections continues which tracklet.

It takes only the sure pairs. A tracklet that is left over ends, and re-identification may mend the break.
"""

from collections.abc import Sequence

import numpy as np

from portico.vision.finding.landmarks import Detection
from portico.vision.finding.texture import SAME_PICTURE, likeness
from portico.vision.tracking.tracklet import MOVED, Tracklet

_MOST_COST = 4.0  # of the motion; in the real crowd, impostors begin here
# How far likeness may fall below the tracklet's usual one, by the eye distance in pixels.
# It wavers on a small face, while a large one can be doubted freely, since it is re-identified reliably.
_WAVER = (20, 45), (0.6, 0.17)
_HALF_LIKENESS = 0.09  # the graininess at which noise is half of a face's texture
_LEAST_WAVER = 0.17  # a look that has been steady may fall little more than this, at any size


def associate(
    tracklets: Sequence[Tracklet], detections: Sequence[Detection], at: float
) -> dict[int, Tracklet]:
    """The tracklet of each detection that has one, by the detection's index. The likest pair comes first."""
    pairs = [
        (alike, row, column)
        for row, tracklet in enumerate(tracklets)
        for column, detection in enumerate(detections)
        if (alike := _likeness_if_same(tracklet, detection, at)) is not None
    ]
    rows: dict[int, int] = {}
    for _, row, column in sorted(pairs, reverse=True):
        if column not in rows and row not in rows.values():
            rows[column] = row
    return {column: tracklets[row] for column, row in rows.items()}


def _likeness_if_same(tracklet: Tracklet, detection: Detection, at: float) -> float | None:
    location, motion = detection.location, tracklet.motion
    fits = motion.cost(location, detection.error, at) < _MOST_COST
    if not (fits or motion.location.holds(location)):
        return None
    alike = likeness(tracklet.window.texture, detection.window.texture)
    if alike > SAME_PICTURE and motion.location.distance(location) < MOVED:
        return alike  # it stands still, however long ago the last frame was
    return alike if fits and alike > _least_likeness(tracklet, detection) else None


def _least_likeness(tracklet: Tracklet, detection: Detection) -> float:
    """It follows the tracklet's own past and the picture's grain, so one rule serves in any light."""
    usual = tracklet.usual_likeness
    left_by_grain = 1 / (1 + (detection.window.graininess / _HALF_LIKENESS) ** 2)
    wavering = min(usual, left_by_grain) - float(np.interp(detection.location.unit, *_WAVER))
    if_steady = usual - _LEAST_WAVER - 2 * (1 - usual)
    return max(wavering, if_steady) * tracklet.window.in_picture
