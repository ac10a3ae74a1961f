"""Finding and aligning faces: a detector proposes, and the landmark network places and checks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, Self, cast

import cv2

from portico.vision.exposure import brightened, level_of
from portico.vision.face import LANDMARKS, Face, Location, Picture, as_grey
from portico.vision.finding.cascade import Cascade
from portico.vision.finding.landmarks import Detection, LandmarkNetwork, surest_of_each
from portico.vision.finding.quality import judged_face
from portico.vision.geometry import Box, Similarity
from portico.vision.view import View

_PHOTO_SIDES = (256, 640, 1280)  # a photo is searched at these sizes in turn, until a face turns up
_SQUEEZED = 0.85  # a detector may take a face for this much narrower than it is
_MIRROR = 12  # pixels of the detector's small picture
_STILL_FACE = 0.0  # a logit, for a face that was there a moment ago
_IS_FACE, _SURELY_FACE = 1.0, 4.0  # logits: with a detector's word for it, and without
_NOSE_AND_MOUTH = slice(4, 6), slice(3, 5)  # of the network's cells
_MASKED = -2.3  # a logit; bare faces of the training photos stay 1.5 below, which leaves room for shadows


class Detector(Protocol):
    narrowest: int  # pixels of face width
    finds_cut_faces: bool

    def detect(self, picture: Picture) -> list[Location]: ...


class Finder:
    def __init__(self, detector: Detector) -> None:
        self.network = LandmarkNetwork()
        self.finds_cut_faces = detector.finds_cut_faces
        self._detector = detector

    @classmethod
    def sift(cls) -> Self:
        return cls(Cascade())

    def locate(self, photo: Picture) -> list[Location]:
        """The faces in a photo of any size. Beside a large face, tiny ones may go unseen."""
        view, longest = View.of(as_grey(photo)), max(photo.shape[:2])
        for side in _PHOTO_SIDES:
            proposals = self._detect(view, view.box, side / longest)
            if found := surest_of_each(self.confirm(view, proposals)):
                return [detection.location for detection in found]
            if (filling := self._filling(view)).is_face > _SURELY_FACE:
                return [filling.location]
            if side >= longest:
                break
        return []

    def fill(self, photo: Picture) -> Location:
        """The face in a photo that is known to be filled by one."""
        return self._filling(View.of(as_grey(photo))).location

    def face(self, photo: Picture, location: Location) -> Face:
        """Cut out a located face, with its quality and without what covers it."""
        detection = self.network.read(View.of(as_grey(photo)), [location])[0]
        return judged_face(photo, location, detection.error, detection.covered)

    def is_masked(self, photo: Picture, location: Location) -> bool:
        """Quicker to say so than `face`, which leaves out only what is surely covered."""
        covered = self.network.read(View.of(as_grey(photo)), [location])[0].covered
        return bool(covered[_NOSE_AND_MOUTH].mean() > _MASKED)

    def propose(self, view: View, region: Box, narrowest: float) -> list[Location]:
        """Rough places of the faces in a region, from a width of `narrowest` pixels up."""
        proposals = self._detect(view, region, self._detector.narrowest / narrowest)
        return [face for face in proposals if face.box.width > _SQUEEZED * narrowest]

    def confirm(self, view: View, proposals: Sequence[Location]) -> list[Detection]:
        """Align the proposals, and keep those that are faces."""
        return [
            found for found in self.network.settle(view, proposals, at_least=2) if found.is_face > _IS_FACE
        ]

    def follow(self, view: View, predictions: Sequence[Location]) -> list[Detection]:
        """The same for faces that are being followed."""
        return [found for found in self.network.settle(view, predictions) if found.is_face > _STILL_FACE]

    def _detect(self, view: View, region: Box, scale: float) -> list[Location]:
        """A mirror at the picture's edges makes a cut face look whole enough to be proposed."""
        frame = view.box
        tile = replace(view.cut(region, scale), chroma=None).shrunk(scale)
        at_edges = (
            region.y <= 0,
            region.y + region.height >= frame.height,
            region.x <= 0,
            region.x + region.width >= frame.width,
        )
        above, below, before, after = (_MIRROR * at_edge for at_edge in at_edges)
        lit = brightened(tile.luma, level_of(tile.luma))
        framed = cast(Picture, cv2.copyMakeBorder(lit, above, below, before, after, cv2.BORDER_REFLECT))
        to_frame = Similarity(1, -complex(before, above)).then(tile.frame_to_tile.inverse())
        return [Location(to_frame(found.landmarks)) for found in self._detector.detect(framed)]

    def _filling(self, view: View) -> Detection:
        height, width = view.overview.luma.shape
        middle = complex(width, 1.1 * height) / 2
        guesses = [
            Location(middle + (LANDMARKS - LANDMARKS.mean()) * min(width, height) / span)
            for span in (70, 100)
        ]
        return max(self.network.settle(view, guesses, at_least=3), key=lambda detection: detection.is_face)
