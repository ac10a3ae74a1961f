"""The enrolled people in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from portico.vision.describer import Arrays, Describer
from portico.vision.naming.calibration import Calibration
from portico.vision.naming.decision import Candidate, Decision
from portico.vision.naming.evidence import Evidence
from portico.vision.naming.samples import Samples


@dataclass(frozen=True, slots=True)
class Enrolled:
    templates: Sequence[Arrays]  # one for each photo
    min_score: float | None = None  # this person's own threshold; it can only raise the common one


class Gallery:
    """Not thread-safe."""

    def __init__(self, describer: Describer, samples: Samples, false_name_rate: float) -> None:
        self.describer = describer
        self.false_name_rate = false_name_rate
        self.calibration: Calibration | None = None
        self._index = describer.new_index()
        self._index.add(samples.templates)
        self._owners = [""] * len(samples.templates)
        self._min_scores: dict[str, float | None] = {}

    def __len__(self) -> int:
        return len(self._min_scores)

    def __contains__(self, person_id: object) -> bool:
        return person_id in self._min_scores

    def put(self, people: Mapping[str, Enrolled]) -> None:
        """Add or replace these people, by id."""
        self.remove(*people)
        for person_id, person in people.items():
            if person.templates:
                self._index.add(person.templates)
                self._owners += [person_id] * len(person.templates)
                self._min_scores[person_id] = person.min_score

    def remove(self, *person_ids: str) -> None:
        if known := {person_id for person_id in person_ids if person_id in self}:
            self._index.remove([row for row, owner in enumerate(self._owners) if owner in known])
            self._owners = [owner for owner in self._owners if owner not in known]
            for person_id in known:
                del self._min_scores[person_id]

    def decide(
        self, evidence: Sequence[Evidence], *, final: bool = True, identified: str | None = None
    ) -> Decision:
        if not evidence:
            return Decision(None, "no_face")
        if not self:
            return Decision(None, "nobody_enrolled")
        raw = self._index.scores([piece.description for piece in evidence])
        others = np.sort(raw)[:-2]
        scores = (raw - others.mean()) / others.std()
        best: dict[str, float] = {}
        for row in np.argsort(-scores):
            if self._owners[row]:
                best.setdefault(self._owners[row], float(scores[row]))
        candidates = tuple(Candidate(*pair) for pair in best.items())[:5]
        first = candidates[0]
        margin = first.score - (candidates[1].score if len(candidates) > 1 else 0)
        threshold = 0.7 - NormalDist().inv_cdf(self.false_name_rate / len(self) / (1 if final else 10))
        threshold = max(threshold, self._min_scores[first.person_id] or 0)
        if identified in self:
            return Decision(identified, None, first.score, threshold, margin, candidates, True)
        if first.score < threshold:
            return Decision(None, "no_match", first.score, threshold, margin, candidates)
        return Decision(first.person_id, None, first.score, threshold, margin, candidates, True)
