"""The enrolled people in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portico.vision.describer import Arrays, Describer
from portico.vision.geometry import Floats
from portico.vision.naming.calibration import Calibration, Scale
from portico.vision.naming.decision import Candidate, Decision, judge, well_seen
from portico.vision.naming.evidence import Evidence, clearest
from portico.vision.naming.samples import Samples
from portico.vision.naming.threshold import caution, doubt, share_of_rate

_CANDIDATES = 5


@dataclass(frozen=True, slots=True)
class Enrolled:
    templates: Sequence[Arrays]  # one for each photo
    min_score: float | None = None  # this person's own threshold; it can only raise the common one


class Gallery:
    """Not thread-safe."""

    def __init__(self, describer: Describer, samples: Samples, false_name_rate: float) -> None:
        self.describer = describer
        self.samples = samples
        self.false_name_rate = false_name_rate
        self.calibration: Calibration | None = None  # the site's own; without it, the samples'
        self._index = describer.new_index(samples.strangers)
        self._people: list[str] = []
        self._ids: set[str] = set()
        self._owners: NDArray[np.intp] = np.zeros(0, np.intp)  # for each row, its place in `_people`
        self._min_scores: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._people)

    def __contains__(self, person_id: object) -> bool:
        return person_id in self._ids

    def put(self, people: Mapping[str, Enrolled]) -> None:
        """Add or replace these people, by id. Somebody without a template is left out."""
        self.remove(*people)
        rows: list[Arrays] = []
        owners: list[int] = []
        for person_id, person in people.items():
            if person.templates:
                templates = self.describer.condense(person.templates)
                rows += templates
                owners += [len(self._people)] * len(templates)
                self._people.append(person_id)
                self._ids.add(person_id)
                if person.min_score is not None:
                    self._min_scores[person_id] = person.min_score
        if rows:
            self._index.add(rows)
            self._owners = np.append(self._owners, owners)

    def remove(self, *person_ids: str) -> None:
        if not (leaving := self._ids.intersection(person_ids)):
            return
        stays = np.array([person_id not in leaving for person_id in self._people])
        self._index.remove(np.flatnonzero(~stays[self._owners]).tolist())
        self._owners = (np.cumsum(stays) - 1)[self._owners[stays[self._owners]]]
        self._people = [person_id for person_id in self._people if person_id not in leaving]
        self._ids -= leaving
        self._min_scores = {key: value for key, value in self._min_scores.items() if key not in leaving}

    def decide(
        self, evidence: Sequence[Evidence], *, final: bool = True, identified: str | None = None
    ) -> Decision:
        """Who a passage or photo shows, from all its evidence so far.

        Until it is `final` a name needs more proof. `identified` is the id already given to this passage.
        """
        if not evidence:
            return Decision(None, "no_face")
        if not self:
            return Decision(None, "nobody_enrolled", settled=well_seen(evidence))
        raw = self.raw_scores(evidence)
        best = clearest(evidence)
        scale = self._scale(raw, best)
        chance = self.false_name_rate * share_of_rate(len(evidence), final) / len(raw)
        threshold = scale.rare(chance) + doubt(best)
        threshold += caution(self.samples.own_scores[best.part] - threshold, len(self))
        ranking = [self._candidate(place, raw, scale) for place in self._best_places(raw)]
        earlier = None
        if identified is not None and identified in self:
            earlier = next((each for each in ranking if each.person_id == identified), None)
            earlier = earlier or self._candidate(self._people.index(identified), raw, scale)
        return judge(ranking, threshold, self._min_scores, evidence, earlier)

    def raw_scores(self, evidence: Sequence[Evidence]) -> Floats:
        """The describer's own score for each template."""
        return self._index.scores([piece.description for piece in evidence]).astype(float)

    def _scale(self, raw: Floats, best: Evidence) -> Scale:
        others = raw[self._owners != self._owners[raw.argmax()]]
        calibration = self.calibration or self.samples.calibration
        return calibration.scales[best.part].adapted(others, len(self) - 1)

    def _best_places(self, raw: Floats) -> list[int]:
        remaining, places = raw.copy(), []
        for _ in range(min(_CANDIDATES, len(self))):
            places.append(int(self._owners[remaining.argmax()]))
            remaining[self._rows(places[-1])] = -np.inf
        return places

    def _candidate(self, place: int, raw: Floats, scale: Scale) -> Candidate:
        score = scale.standardised(float(raw[self._rows(place)].max()))
        return Candidate(self._people[place], round(score, 3))

    def _rows(self, place: int) -> slice:
        return slice(*self._owners.searchsorted([place, place + 1]))
