"""Sample faces under other cameras, and the conditions that are measured of some."""

from functools import cache

import numpy as np

from benchmarks.fitting.cameras import Camera
from portico import samples
from portico.vision.finding.finder import Finder
from portico.vision.naming.conditions import measure


@cache
def aligned(person, shot=0):
    finder, photo = Finder.sift(), samples.photos()[person, shot]
    return finder.face(photo, finder.fill(photo))


def taken(person, shot=0, **camera):
    return Camera(**camera).take(aligned(person, shot), np.random.default_rng(person))


PLAIN = measure(aligned(0))
UNRELATED = measure(taken(20, level=60, blur=1))
LAMP = measure(taken(5, light=0.9j))
DARK = measure(taken(5, level=8, grain=2))
