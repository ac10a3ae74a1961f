"""How a camera could be placed or set better, for `doctor` and for a running Portico alike."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from portico.alignment.advice.straightening import Straightening
from portico.settings.cameras import POOR_SHARE
from portico.vision.face import EYE_DISTANCE, FACE_WIDTH

_GOOD_FACE = round(FACE_WIDTH * EYE_DISTANCE)  # a narrower face has to be enlarged to be described
# Rules of thumb, which only choose the advice.
_FEW_FRAMES = 5  # a second; below it, a quick walk leaves only a handful
_DARK = 40  # mean grey level
_BRIEF = 0.7  # seconds in view
_WHOLE = 0.8  # of a face's box inside the picture
FOR_CLEAR_FACES = "light the faces from the camera's side, and check its focus, lens and bit rate"


@dataclass(frozen=True, slots=True)
class SurveyedWalk:
    face_width: float  # the widest that it got
    seconds: float
    poor: bool  # it had aligned faces, and none was clear
    shown: float = 1  # the largest share of the face that was in the picture, where that is known
    named: bool = False  # known to be; `doctor` names nobody


@dataclass(frozen=True, slots=True)
class Survey:
    """What a camera showed. Whatever has not been seen often enough to judge is left empty."""

    fps: float | None = None
    walks: Sequence[SurveyedWalk] = ()
    straightening: Straightening | None = None  # under which faces are found far better
    untracked_width: float | None = None  # of the widest face, where none made a track
    faceless_brightness: float | None = None  # of pictures in which no face was found

    @property
    def face_width(self) -> int | None:
        """The median over the walks."""
        return round(statistics.median(walk.face_width for walk in self.walks)) if self.walks else None

    @property
    def slow(self) -> bool:
        return self.fps is not None and round(self.fps) < _FEW_FRAMES

    @property
    def poor_faces(self) -> int:
        return sum(walk.poor for walk in self.walks)


def advise(seen: Survey, min_face: int) -> dict[str, str]:
    """By the kind of flaw, the one to mend first at the start."""
    return dict(_flaws(seen, min_face))


def _flaws(seen: Survey, min_face: int) -> Iterator[tuple[str, str]]:
    if seen.slow:
        yield "slow", f"Few frames ({seen.fps:.2g} a second): set the camera to 10 a second or more."
    if seen.straightening:  # until that is made, the few faces that are found say nothing
        yield _correcting(seen.straightening)
        return
    # Only where no face is found: a clear face in a dark picture is a good one.
    if seen.faceless_brightness is not None and seen.faceless_brightness < _DARK:
        yield "dark", "The picture is dark, which may hide faces: light them from the camera's side."
    if sum(walk.named for walk in seen.walks) > (1 - POOR_SHARE) * len(seen.walks):
        return  # whatever is wrong with the faces costs few names
    width = seen.face_width or seen.untracked_width
    if width and width < min_face:
        yield "unseen", f"Faces are narrower than min_face ({min_face} px), so they make no passage."
    if width and width < (_GOOD_FACE if seen.walks else min(min_face, _GOOD_FACE)):
        yield (
            "small",
            f"Faces are small: move the camera closer or zoom in, until they are {_GOOD_FACE} px wide.",
        )
    if seen.walks:
        yield from _flaws_of_walks(seen)


def _flaws_of_walks(seen: Survey) -> Iterator[tuple[str, str]]:
    if seen.poor_faces > POOR_SHARE * len(seen.walks):
        poor = f"{seen.poor_faces} of {len(seen.walks)}"
        yield "poor", f"Faces are too dark, grainy or blurred to judge ({poor}): {FOR_CLEAR_FACES}."
    # Poor light and few frames shorten a track too, wherever the camera aims.
    elif not seen.slow and statistics.median(walk.seconds for walk in seen.walks) < _BRIEF:
        yield "brief", "Faces are in view only briefly: aim the camera along the way that people walk."
    if statistics.median(walk.shown for walk in seen.walks) < _WHOLE:
        yield "cut", "The picture's edge cuts most faces: aim at them, since whole ones are named more often."


def _correcting(straightening: Straightening) -> tuple[str, str]:
    if straightening.aspect:
        return "squeezed", f'Faces are squeezed: set aspect = "{straightening.aspect}" for this camera.'
    lie = "are upside down" if straightening.degrees == 180 else "lie sideways"
    return "sideways", f"Faces {lie}: add {straightening.degrees} degrees to this camera's rotation."
