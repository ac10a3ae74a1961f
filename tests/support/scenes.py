"""Frames in which sample people go wherever a test puts them."""

import numpy as np

from portico.samples.clips import draw_figure
from portico.samples.doorway import BETWEEN_THE_EYES, figure, hall
from portico.vision.geometry import Similarity
from portico.vision.tracking.tracker import Tracker, TrackerState
from portico.vision.tracking.watch import Watch
from portico.vision.view import View

RATE = 7.5  # frames a second: every second one of a camera at 15


def scene(*people, pillar=None, behind=None):
    """Each of `people` is (person, where their eyes are, magnification); later ones stand in front."""
    frame = (hall() if behind is None else behind).copy()
    for person, eyes, scale in people:
        placed = Similarity(scale, eyes - scale * BETWEEN_THE_EYES)
        frame = draw_figure(frame, figure(person, 1), placed)
    if pillar:
        frame[:, pillar[0] : pillar[1]] = 90
    return frame


def line(start, end, seconds):
    return np.linspace(start, end, round(seconds * RATE))


def view(frame, index, rate=RATE):
    return View.of(frame, index, index / rate, 1 / rate)


def reports_of(engine, frames, rate=RATE, **watch):
    tracker = Tracker(engine, TrackerState(watch=Watch(detail=True, **watch)))
    reports = [r for index, frame in enumerate(frames) for r in tracker.update(view(frame, index, rate))]
    return reports + tracker.finish()


def tracks_of(engine, frames, **options):
    return [report.track for report in reports_of(engine, frames, **options) if report.closed]
