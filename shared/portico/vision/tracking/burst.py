"""A burst: the latest frames of a grainy or cut face, held so that they can be fused."""

from dataclasses import dataclass, field, replace
from typing import cast

import cv2

from portico.vision.exposure import GRAINY
from portico.vision.face import Face, Location, Picture
from portico.vision.finding.landmarks import Detection
from portico.vision.fusion import congeal, mosaic, well_lit
from portico.vision.tracking.observation import Observation
from portico.vision.view import View

_MOST_FRAMES = 16  # half a second at the usual rate, in which a walker's pose and light change little
_LONGEST = 1.2  # seconds, for slower cameras
_SMOOTHING = 1.2  # pixels of the aligned face; the embedder minds grain more than this much blur


@dataclass
class Burst:
    frames: list[Observation] = field(default_factory=list)  # each with its pixels
    grainy: bool = False

    def extend(self, view: View, detection: Detection, latest: list[Observation]) -> None:
        """`latest` is the tracklet's newest observation, after the one before it if it has one."""
        before, now, self.grainy = latest[0], latest[-1], detection.window.graininess > GRAINY
        for between in view.interframes if before.at < now.at else ():
            share = (between.at - before.at) / (now.at - before.at)
            start, end = before.location.landmarks, now.location.landmarks
            guess = replace(now, at=between.at, location=Location(start + share * (end - start)))
            if tile := between.cut(guess.surroundings, view.overview.full_range):
                self.frames.append(guess.holding(tile, detection.covered))
        tile = replace(view.cut(now.surroundings, 1 / now.location.face_to_frame.scale), chroma=None)
        self.frames.append(now.holding(tile, detection.covered))
        self.frames = [seen for seen in self.frames[-_MOST_FRAMES:] if now.at - seen.at < _LONGEST]

    def fused(self) -> Face | None:
        if len(self.frames) < 2:
            return None
        moves = congeal([seen.face() for seen in self.frames])
        # Brightened first, or rounding the mean would lose what the many frames gained.
        face = mosaic([well_lit(self.frames[place].moved(move).face()) for place, move in moves.items()])
        if self.grainy:
            face = replace(face, image=cast(Picture, cv2.GaussianBlur(face.image, (0, 0), _SMOOTHING)))
        return face
