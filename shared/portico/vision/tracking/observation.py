"""An observation: a followed face in one frame."""

from dataclasses import dataclass, replace

from portico.vision.face import FACE_SIZE, Face, Location
from portico.vision.finding.quality import judged_face
from portico.vision.geometry import Box, Floats, Similarity
from portico.vision.view import Tile, square_box

_MAX_ERROR = 0.14  # eye distances; just under the 0.15 at which the benchmarks call an alignment wrong
_MARGIN = 10  # of the aligned face's pixels; joint alignment may yet move the face this far


@dataclass(frozen=True, slots=True)
class Observation:
    index: int
    at: float
    location: Location
    error: float  # expected, in eye distances
    link: Similarity | None = None  # from the frame of the observation before to this one
    # Only for a tracklet's best few, which a face may yet be cut from:
    merit: float = 0
    tile: Tile | None = None
    covered: Floats | None = None

    @property
    def aligned(self) -> bool:
        return self.error <= _MAX_ERROR

    def face(self) -> Face:
        assert self.tile is not None and self.covered is not None
        to_tile = self.tile.frame_to_tile
        in_tile = Location(to_tile(self.location.landmarks))
        return judged_face(self.tile.picture(), in_tile, self.error, self.covered, 1 / to_tile.scale)

    @property
    def surroundings(self) -> Box:
        """The part of the frame that its face may be cut from."""
        to_square = self.location.face_to_frame.inverse().then(Similarity(1, _MARGIN * (1 + 1j)))
        return square_box(to_square, FACE_SIZE + 2 * _MARGIN)

    def holding(self, tile: Tile, covered: Floats) -> "Observation":
        """With a copy of its surroundings, no larger than a face needs."""
        surplus = max(int(self.location.face_to_frame.scale), 1)
        return replace(self, tile=tile.shrunk(1 / surplus), covered=covered)

    def moved(self, within_face: Similarity) -> "Observation":
        """Its aligned face is then this one's, moved so."""
        to_frame = self.location.face_to_frame
        shift = to_frame.inverse().then(within_face.inverse()).then(to_frame)
        return replace(self, location=Location(shift(self.location.landmarks)))

    def rescaled(self, across: float, down: float) -> "Observation":
        return replace(self, location=self.location.rescaled(across, down))
