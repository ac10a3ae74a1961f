"""Short clips in which sample people walk through the door and past the camera."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

import av
import cv2
import numpy as np

from portico.samples.doorway import BETWEEN_THE_EYES, HEIGHT, WIDTH, figure, hall
from portico.vision.face import Picture
from portico.vision.geometry import Similarity

FPS = 15
_PAUSE = 2.5  # seconds of empty hall after a walk: longer than a track waits for a hidden face
_LEAD_IN = 0.4
_FAR, _NEAR = 0.65, 1.5  # a photo's magnification at the door and at the camera


@dataclass(frozen=True)
class Walk:
    """`cut` keeps the face at the picture's edge, showing only its side, upper or lower part."""

    person: int
    photo: int = 1
    cut: Literal["side", "upper", "lower"] | None = None
    passes: Literal["left", "right"] = "right"
    start: float | None = None  # seconds into the clip; by default, once the hall has been empty a while
    seconds: float = 2.4

    def figure_to_frame(self, progress: float) -> Similarity:
        """Where the walker is, from 0 at the door to 1 past the camera."""
        first = _FAR if self.cut is None else 1 / 0.9  # only a near face is cut
        scale = 1 / ((1 - progress) / first + progress / _NEAR)
        step = math.sin(math.tau * progress * self.seconds)
        aside, height = 45 * scale + 330 * progress**8, 125 + 25 * progress
        if self.cut == "side":
            aside = WIDTH / 2 - 8 * scale
        elif self.cut:
            aside, height = 400 * progress - 120, HEIGHT - 20 * scale if self.cut == "upper" else -6 * scale
        eyes = complex(WIDTH / 2 + (aside if self.passes == "right" else -aside), height)
        factor = cmath.rect(scale, 0.03 * step)
        return Similarity(factor, eyes + scale * complex(2 * step, 2 * step**2) - factor * BETWEEN_THE_EYES)


def frames(walks: Sequence[Walk], pause: float = _PAUSE) -> Iterator[Picture]:
    """BGR frames at `FPS`. The clip starts and ends with an empty hall."""
    starts, end = [], _LEAD_IN - pause
    for walk in walks:
        starts.append(end + pause if walk.start is None else walk.start)
        end = max(end, starts[-1] + walk.seconds)
    figures = [figure(walk.person, walk.photo) for walk in walks]
    for index in range(round((max(end, 1) + _LEAD_IN) * FPS)):
        frame = hall().copy()
        progress = [(index / FPS - start) / walk.seconds for walk, start in zip(walks, starts, strict=True)]
        for walker in np.argsort(progress):  # the nearer hides the farther
            if 0 <= progress[walker] < 1:
                frame = draw_figure(frame, figures[walker], walks[walker].figure_to_frame(progress[walker]))
        yield frame


def draw_figure(frame: Picture, walker: Picture, figure_to_frame: Similarity) -> Picture:
    layer = cv2.warpAffine(walker, figure_to_frame.matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC)
    alpha = layer[..., 3].astype(np.float32) / 255
    return cast(Picture, cv2.blendLinear(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), frame, alpha, 1 - alpha))


def write_clip(file: Path, walks: Sequence[Walk], pause: float = _PAUSE) -> Path:
    """H.264 with a key frame each second, like a camera's, in the container that the file's name implies."""
    with av.open(str(file), "w") as container:
        options = {"preset": "veryfast", "crf": "20", "g": str(FPS), "bf": "0", "threads": "1"}
        stream = container.add_stream("h264", FPS, options, width=WIDTH, height=HEIGHT)
        for frame in frames(walks, pause):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    return file
