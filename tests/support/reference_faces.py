"""Faces and walks from the reference data, for tests and benchmarks."""

import csv
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, islice

import av
import numpy as np

from portico.enrolment.photos import find_photos, read_photo
from portico.enrolment.portrait import main_face
from portico.errors import InputError
from portico.vision.face import LANDMARKS, Location, cut_face
from portico.vision.finding.finder import Finder
from portico.vision.geometry import Similarity
from tests.support.needs import reference

_LIGHT_EYES = np.array([37 + 41j, 131 + 41j])  # the crops of Extended Yale B are all aligned alike


@dataclass(frozen=True)
class Walk:
    person: str  # empty for a stranger
    frames: list
    eyes: list  # for each frame, the two true eyes as points


def between_eyes(eyes):
    return Location(Similarity.fit(LANDMARKS[:2], eyes)(LANDMARKS))


def located(files, finder):
    """(file, photo, its main face's location) for each photo in which a face is found."""
    for file in files:
        photo = read_photo(file)
        with suppress(InputError):
            yield file, photo, main_face(photo, finder)


def faces_in(folder, every=1):
    """(person, face) for each of the photos, cut as the papers do: with nothing marked as hidden."""
    files = find_photos(reference(f"data/{folder}"))[::every]
    if folder.startswith("light"):
        found = ((file, read_photo(file), between_eyes(_LIGHT_EYES)) for file in files)
    else:
        found = located(files, Finder.sift())
    return [(file.parent.name, cut_face(photo, location)) for file, photo, location in found]


def walks_in(clip, limit=None):
    """The first walks of a clip that shows one face at a time."""
    with reference(f"data/{clip}.csv").open(newline="") as file:
        truth = {int(row["frame"]): row for row in csv.DictReader(file)}
    with av.open(str(reference(f"data/{clip}.mp4"))) as video:
        seen = (
            (truth[index], frame.to_ndarray(format="gray").copy())
            for index, frame in enumerate(video.decode(video=0))
            if index in truth
        )
        for _, walk in islice(groupby(seen, lambda pair: pair[0]["walker"]), limit):
            rows, frames = zip(*walk, strict=True)
            yield Walk(rows[0]["person"], list(frames), [_eyes(row) for row in rows])


def _eyes(row):
    return np.array([complex(float(row[f"eye{eye}_x"]), float(row[f"eye{eye}_y"])) for eye in (0, 1)])
