"""The rules that turn a ranking of people into a name, or a reason for none."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal["no_face", "too_small", "poor_quality", "nobody_enrolled", "no_match", "ambiguous"]


@dataclass(frozen=True, slots=True)
class Candidate:
    person_id: str
    score: float


@dataclass(frozen=True, slots=True)
class Decision:
    person_id: str | None
    reason: Reason | None  # None when somebody is named
    score: float | None = None  # these three are None when nothing could be compared
    threshold: float | None = None
    margin: float | None = None  # over the runner-up
    candidates: tuple[Candidate, ...] = ()  # best first
    settled: bool = False  # more faces would change nothing
