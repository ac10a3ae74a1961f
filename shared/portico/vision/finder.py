"""Finding and aligning faces: a detector proposes, and the landmark network places and checks."""

from pathlib import Path
from typing import Self

import cv2

from portico.vision.face import Location, Picture
from portico.vision.finding.cascade import Cascade
from portico.vision.finding.yunet import YuNet
from portico.vision.runtime import DEFAULT_PROVIDER


class Finder:
    def __init__(self, detector: YuNet | Cascade) -> None:
        self.detector = detector

    @classmethod
    def neural(cls, detector_file: Path, provider: str = DEFAULT_PROVIDER) -> Self:
        return cls(YuNet(detector_file, provider))

    @classmethod
    def sift(cls) -> Self:
        return cls(Cascade())

    def locate(self, photo: Picture) -> list[Location]:
        """Every face in a photo of any size."""
        shrink = min(320 / max(photo.shape[:2]), 1)
        small = cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        small = cv2.copyMakeBorder(small, 16, 16, 16, 16, cv2.BORDER_REPLICATE)
        return [Location((found.landmarks - 16 - 16j) / shrink) for found in self.detector.detect(small)]
