"""Following faces from frame to frame: predict where each is, read it there, and match."""

from dataclasses import dataclass

from portico.vision.face import Location
from portico.vision.finding.finder import Finder
from portico.vision.finding.landmarks import Reading, Window, distinct
from portico.vision.tracking.piece import Piece
from portico.vision.tracking.shot import Shot

_KEEP_FOLLOWING, _START_FOLLOWING = 0.0, 3.0  # logits that a window holds a face
_IN_PLACE, _REACH = 1, 2  # eye distances from where a face was expected
_NEAR_BY = 3  # eye distances
_CENTRED = 0.04  # eye distances: half a pixel of a window
_MAX_PROPOSALS = 160


@dataclass(frozen=True, slots=True)
class Match:
    piece: Piece | None  # None for a new face
    reading: Reading
    window: Window
    likeness: float = 0  # to the piece's last frame


def follow(finder: Finder, shot: Shot, pieces: list[Piece], proposals: list[Location]) -> list[Match]:
    """Find each piece's face in this frame, and the faces among `proposals` that no piece explains."""
    expected = [piece.expected(shot.at) for piece in pieces]
    readings = finder.network.settle(shot.grey, expected)
    readings = [reading for reading in readings if reading.is_face > _KEEP_FOLLOWING]
    unexplained = [guess for guess in proposals if not any(r.location.holds(guess) for r in readings)]
    readings += finder.confirm(shot.grey, unexplained[:_MAX_PROPOSALS])
    return _match(pieces, expected, [(r, _centred(shot, r)) for r in distinct(readings)])


def _centred(shot: Shot, reading: Reading) -> Window:
    return reading.window if reading.correction < _CENTRED else Window.around(shot.grey, reading.location)


def _match(pieces: list[Piece], expected: list[Location], faces: list[tuple[Reading, Window]]) -> list[Match]:
    pairs = [
        (piece.window.likeness(window), row, column, distance)
        for row, (piece, guess) in enumerate(zip(pieces, expected, strict=True))
        for column, (reading, window) in enumerate(faces)
        if (distance := abs(reading.location.centre - guess.centre) / guess.unit) < _REACH
        and 0.7 < reading.location.unit / guess.unit < 1.45
    ]
    matches: dict[int, Match] = {}
    taken = set()
    for likeness, row, column, distance in sorted(pairs, reverse=True):
        if column in matches or row in taken:
            continue
        near = sum(abs(other.centre - expected[row].centre) < _NEAR_BY * other.unit for other in expected)
        in_place = near == 1 and distance < _IN_PLACE
        if pieces[row].goes_on(faces[column][1], likeness, in_place):
            matches[column] = Match(pieces[row], *faces[column], likeness)
            taken.add(row)
    new = [face for column, face in enumerate(faces) if column not in matches]
    return [*matches.values(), *(Match(None, *face) for face in new if face[0].is_face > _START_FOLLOWING)]
