"""What an engine offers to recognition. Deciding on a name is the same for every engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.parts import Part

Arrays = dict[str, NDArray[Any]]  # only the describer that made them knows what they mean


@dataclass(frozen=True, slots=True)
class Strangers:
    """People who are known not to be enrolled. They show what is common to all faces."""

    templates: list[Arrays]
    descriptions: dict[Part, list[Arrays]]


class Index(Protocol):
    """Templates laid out for fast comparison. Rows count from 0, in the order added."""

    def add(self, templates: Sequence[Arrays]) -> None: ...

    def remove(self, rows: Sequence[int]) -> None:
        """Forget these templates. Later rows move up."""

    def scores(self, evidence: Sequence[Arrays]) -> Floats:
        """(rows,) how alike each template is to one passage, given all that was described of it."""


class Describer(Protocol):
    @property
    def model_hash(self) -> str:
        """Differs whenever stored templates would."""

    def template(self, face: Face, description: Arrays | None = None) -> Arrays:
        """Describe an enrolment photo's face. What `describe` has already made of it may save work."""

    def condense(self, templates: Sequence[Arrays], weights: Floats) -> Sequence[Arrays]:
        """What an index should hold for one person: these templates as they are, or their weighted mean."""

    def describe(self, face: Face, update: int | None = None) -> Arrays:
        """Describe an aligned, perhaps partial, face: a photo's, or that of a walk's numbered update."""

    def descriptor(self, face: Face) -> Floats:
        """One cheap unit vector, to tell whether two faces seen moments apart are one person's."""

    def new_index(self, strangers: Strangers) -> Index: ...
