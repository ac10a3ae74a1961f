"""Finding and aligning faces: a detector proposes, and the landmark network places and checks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self, cast

import cv2

from portico.vision.face import LANDMARKS, Face, Location, Picture, as_grey, shrink
from portico.vision.finding.edges import EdgeBuffer, propose_cut_faces
from portico.vision.finding.landmarks import LandmarkNetwork, Reading, distinct
from portico.vision.finding.quality import judged_face
from portico.vision.geometry import Box, Similarity
from portico.vision.runtime import DEFAULT_PROVIDER

_PHOTO_SIDES = (256, 640, 1280)  # a photo is searched at these sizes in turn, until a face turns up
_SQUEEZED = 0.85  # a detector may take a face for this much narrower than it is
_MIRROR = 12  # pixels of the detector's small picture
_IS_FACE, _SURELY_FACE = 1.0, 4.0  # logits: with a detector's word for it, and without


class Detector(Protocol):
    narrowest: int  # pixels of face width
    finds_cut_faces: bool

    def detect(self, picture: Picture) -> list[Location]: ...


class Finder:
    def __init__(self, detector: Detector) -> None:
        self.network = LandmarkNetwork()
        self._detector = detector

    @classmethod
    def neural(cls, detector_file: Path, provider: str = DEFAULT_PROVIDER) -> Self:
        from portico.vision.finding.yunet import YuNet

        return cls(YuNet(detector_file, provider))

    @classmethod
    def sift(cls) -> Self:
        from portico.vision.finding.cascade import Cascade

        return cls(Cascade())

    def locate(self, photo: Picture) -> list[Location]:
        """The faces in a photo of any size. Beside a large face, tiny ones may go unseen."""
        grey = as_grey(photo)
        for side in _PHOTO_SIDES:
            proposals = self._detect(grey, Box(0, 0, *grey.shape[::-1]), side / max(grey.shape))
            if found := distinct(self.confirm(grey, proposals)):
                return [reading.location for reading in found]
            if (filling := self._filling(grey)).is_face > _SURELY_FACE:
                return [filling.location]
            if side >= max(grey.shape):
                break
        return []

    def fill(self, photo: Picture) -> Location:
        """The face in a photo that is known to be filled by one."""
        return self._filling(as_grey(photo)).location

    def face(self, photo: Picture, location: Location) -> Face:
        """Cut out a located face, with its quality and without what covers it."""
        reading = self.network.read(as_grey(photo), [location])[0]
        return judged_face(photo, location, reading.error, reading.covered)

    def search(
        self,
        grey: Picture,
        changed: Sequence[Box],
        narrowest: float,
        known: Sequence[Location],
        buffer: EdgeBuffer,
    ) -> list[Location]:
        """Rough proposals for faces where a frame changed."""
        region = Box.around(changed).grown(narrowest)
        proposals = self._detect(grey, region, self._detector.narrowest / narrowest)
        proposals = [face for face in proposals if face.box.width > _SQUEEZED * narrowest]
        if known and self._detector.finds_cut_faces:  # nearly all, so anchors are for motion with no face
            return proposals
        return proposals + propose_cut_faces(grey, changed, known, buffer)

    def confirm(self, grey: Picture, proposals: Sequence[Location]) -> list[Reading]:
        """Align the proposals, and keep those that are faces."""
        return [
            reading
            for reading in self.network.settle(grey, proposals, at_least=2)
            if reading.is_face > _IS_FACE
        ]

    def _detect(self, grey: Picture, region: Box, scale: float) -> list[Location]:
        """A mirror at the picture's edges makes a cut face look whole enough to be proposed."""
        height, width = grey.shape
        left, top = max(int(region.x), 0), max(int(region.y), 0)
        right, bottom = int(region.x + region.width), int(region.y + region.height)
        if min(right, width) <= left or min(bottom, height) <= top:
            return []
        small, to_small = shrink(grey[top:bottom, left:right], min(scale, 1))
        at_edges = top == 0, bottom >= height, left == 0, right >= width
        above, below, before, after = (_MIRROR * at_edge for at_edge in at_edges)
        framed = cast(Picture, cv2.copyMakeBorder(small, above, below, before, after, cv2.BORDER_REFLECT))
        to_frame = Similarity(1, -complex(before, above)).then(to_small.inverse())
        return [
            Location(to_frame(found.landmarks) + complex(left, top))
            for found in self._detector.detect(framed)
        ]

    def _filling(self, grey: Picture) -> Reading:
        height, width = grey.shape
        middle = complex(width, 1.1 * height) / 2
        guesses = [
            Location(middle + (LANDMARKS - LANDMARKS.mean()) * min(width, height) / span)
            for span in (70, 100)
        ]
        return max(self.network.settle(grey, guesses, at_least=3), key=lambda reading: reading.is_face)
