"""Portico as a library: align frames and name faces in memory, with no Redis, database or server."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from portico.engines import load_engine
from portico.engines.strangers import empty_gallery
from portico.enrolment.judging import FLAWS, JudgedPhoto
from portico.enrolment.photos import read_photo
from portico.enrolment.portrait import main_face, photo_evidence
from portico.errors import InputError
from portico.settings import load_settings
from portico.vision.face import Face, Picture
from portico.vision.naming.decision import Decision
from portico.vision.naming.evidence import gather_evidence
from portico.vision.naming.gallery import Enrolled, Gallery, Template
from portico.vision.parts import worth
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.track import Report
from portico.vision.tracking.tracker import Tracker, TrackerState
from portico.vision.tracking.tracklet import PROOF
from portico.vision.tracking.watch import Watch
from portico.vision.view import View

Photo = Picture | str | PathLike[str]


@dataclass(frozen=True, slots=True)
class AlignedTrack:
    """One person's walk."""

    frames: Sequence[Observation]  # each frame that showed them
    updates: Sequence[Report]  # the aligned faces, grouped as recognition receives them

    @property
    def faces(self) -> list[Face]:
        return [face for update in self.updates for face in update.faces]

    @property
    def fused(self) -> Face | None:
        """The best of its fused faces. Only a grainy or cut face has any."""
        return max(filter(None, (update.fused for update in self.updates)), key=worth, default=None)


class Portico:
    """Takes settings as keywords, such as `engine="sift"`. It stores nothing, and is not thread-safe."""

    def __init__(self, **settings: Any) -> None:
        self._settings = load_settings(**settings)
        self._engine = load_engine(self._settings)
        self._templates: dict[str, list[Template]] = {}

    @cached_property
    def _gallery(self) -> Gallery:
        return empty_gallery(self._engine, self._settings)

    def enrol(self, person_id: str, photo: Photo) -> None:
        """Call it again to add more photos. Raises `InputError` unless it shows one good, whole face."""
        picture = _picture(photo)
        judged = JudgedPhoto.of(
            picture, main_face(picture, self._engine.finder, must_be_clear=True), self._engine
        )
        if judged.flaw:
            raise InputError(f"the photo {FLAWS[judged.flaw]}")
        self._templates.setdefault(person_id, []).append(judged.template)
        self._gallery.put({person_id: Enrolled(self._templates[person_id])})

    def align(self, frames: Iterable[Photo], fps: float = 15, min_face: float = 40) -> list[AlignedTrack]:
        """Follow each face through consecutive frames, and align its frames jointly."""
        if not 0 < fps < math.inf:
            raise InputError("fps must be above 0")
        watch = Watch(min_face=round(min_face), every_frame=True, detail=True)
        tracker = Tracker(
            self._engine, TrackerState(watch=watch), proof=min(PROOF, 2.5 / fps)
        )  # three frames are enough
        reports: list[Report] = []
        for index, frame in enumerate(frames):
            picture = _picture(frame, shrink=False)
            if index == 0:  # or a face that is there from the start would be taken for a poster
                tracker.update(View.of(np.zeros_like(picture), -1, -1 / fps))
            reports += tracker.update(View.of(picture, index, index / fps, 1 / fps))
        reports += tracker.finish()
        updates: dict[str, list[Report]] = defaultdict(list)
        for report in reports:
            if report.faces:
                updates[report.track.id].append(report)
        return [AlignedTrack(end.track.observations, updates[end.track.id]) for end in reports if end.closed]

    def identify(self, subject: Photo | AlignedTrack) -> Decision:
        """Who a photo's main face, or a track, shows."""
        if isinstance(subject, AlignedTrack):
            describer, updates = self._engine.describer, subject.updates
            return self._gallery.decide(
                [gather_evidence(describer, each.faces, each.fused, each.number) for each in updates]
            )
        return self._gallery.decide(photo_evidence(_picture(subject), self._engine))


def _picture(photo: Photo, *, shrink: bool = True) -> Picture:
    if isinstance(photo, str | PathLike):
        try:
            return read_photo(Path(photo), shrink=shrink)
        except InputError as error:
            raise type(error)(f"{photo} {error}") from error
    picture = np.ascontiguousarray(photo)
    if (
        picture.dtype != np.uint8
        or picture.ndim < 2
        or picture.shape[2:] not in ((), (3,))
        or not picture.size
    ):
        raise InputError(
            "a picture must be an array of uint8: (height, width) grey or (height, width, 3) BGR"
        )
    return picture
