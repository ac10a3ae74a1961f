"""The enrolled people in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from portico.vision.describer import Arrays, Describer
from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.naming.baselines import Baselines, Lesson, Residual
from portico.vision.naming.conditions import PROFILE_SIZE, ConditionsModel, measure, pooled
from portico.vision.naming.decision import Candidate, Decision, judge, well_seen
from portico.vision.naming.evidence import Evidence, clearest
from portico.vision.naming.impostors import Comparison, ImpostorModel, share_of_rate
from portico.vision.naming.samples import Samples
from portico.vision.naming.scale import Calibration, Scale

_CANDIDATES = 5
# People whose baselines one passage updates. So few scores cannot be turned back into a face.
_TAUGHT = 32
# Standard deviations above which a face may be that person's own: for the best candidate, and for any.
# They count from the prediction alone. Were they to rise with what is learned, own faces would feed it.
_MAY_BE_THEIRS, _HARDLY_AN_IMPOSTOR = 1.5, 3.0


@dataclass(frozen=True, slots=True)
class Template:
    """One photo."""

    description: Arrays
    conditions: Floats
    from_passage: bool = False


def template_of(
    describer: Describer, face: Face, description: Arrays | None = None, *, from_passage: bool = False
) -> Template:
    return Template(describer.template(face, description), measure(face), from_passage)


@dataclass(frozen=True, slots=True)
class Enrolled:
    templates: Sequence[Template]
    min_score: float | None = None  # this person's own threshold; it can only raise the common one

    def weights(self) -> Floats:
        """However many faces come from the door, together they count for no more than the photos do."""
        from_door = np.array([template.from_passage for template in self.templates])
        faces, photos = int(from_door.sum()), int((~from_door).sum())
        return np.where(from_door, photos / faces if 0 < photos < faces else 1.0, 1.0)


class Gallery:
    """Not thread-safe."""

    def __init__(
        self, describer: Describer, samples: Samples, impostors: ImpostorModel, false_name_rate: float
    ) -> None:
        self.describer = describer
        self.samples = samples
        self.impostors = impostors
        self.false_name_rate = false_name_rate
        self.calibration: Calibration | None = None  # the site's own; without it, the samples'
        self._conditions = ConditionsModel.shipped()
        self._index = describer.new_index(samples.strangers)
        self._people: list[str] = []
        self._ids: set[str] = set()
        self._owners: NDArray[np.intp] = np.zeros(0, np.intp)  # for each row, its place in `_people`
        self._profiles: Floats = np.zeros((0, PROFILE_SIZE), np.float32)  # for each row
        self._min_scores: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._people)

    def __contains__(self, person_id: object) -> bool:
        return person_id in self._ids

    def emptied(self, false_name_rate: float) -> "Gallery":
        """Another gallery, for the same engine."""
        return Gallery(self.describer, self.samples, self.impostors, false_name_rate)

    def put(self, people: Mapping[str, Enrolled]) -> None:
        """Add or replace these people, by id. Somebody without a template is left out."""
        self.remove(*people)
        if not (people := {person_id: each for person_id, each in people.items() if each.templates}):
            return
        measured = np.array([one.conditions for person in people.values() for one in person.templates])
        of_photos = self._conditions.profiles(measured)
        ends = np.cumsum([0, *(len(person.templates) for person in people.values())]).tolist()
        rows: list[Arrays] = []
        profiles, owners = [self._profiles], []
        for (person_id, person), (start, end) in zip(people.items(), pairwise(ends), strict=True):
            descriptions, profile = self._rows_of(person, of_photos[start:end])
            rows += descriptions
            profiles.append(profile)
            owners += [len(self._people)] * len(descriptions)
            self._people.append(person_id)
            if person.min_score is not None:
                self._min_scores[person_id] = person.min_score
        self._ids.update(people)
        self._index.add(rows)
        self._owners, self._profiles = np.append(self._owners, owners), np.concatenate(profiles)

    def remove(self, *person_ids: str) -> None:
        if not (leaving := self._ids.intersection(person_ids)):
            return
        stays = np.array([person_id not in leaving for person_id in self._people])
        kept = stays[self._owners]
        self._index.remove(np.flatnonzero(~kept).tolist())
        self._owners, self._profiles = (np.cumsum(stays) - 1)[self._owners[kept]], self._profiles[kept]
        self._people = [person_id for person_id in self._people if person_id not in leaving]
        self._ids -= leaving
        self._min_scores = {key: value for key, value in self._min_scores.items() if key not in leaving}

    def decide(
        self,
        evidence: Sequence[Evidence],
        *,
        final: bool = True,
        identified: str | None = None,
        baselines: Baselines | None = None,
    ) -> Decision:
        """Who a passage or photo shows, from all its evidence so far.

        Until it is `final` a name needs more proof. `identified` is the id already given to this passage,
        and `baselines` are its camera's.
        """
        if not evidence:
            return Decision(None, "no_face")
        if not self:
            return Decision(None, "nobody_enrolled", settled=well_seen(evidence))
        comparison, part = self.compare(evidence), clearest(evidence).part
        expected, spreads = self.impostors.predict(comparison)
        chance = self.false_name_rate * share_of_rate(len(evidence), final) / len(self._owners)
        quantile = self.impostors.quantile(chance, part, self._scale(evidence).skew)

        def candidate(place: int) -> Candidate:
            row = self._best_row(place, comparison.scores)
            threshold = expected[row] + self._excess(row, comparison, baselines) + quantile * spreads[row]
            return Candidate(self._people[place], *np.round([comparison.scores[row], threshold], 3).tolist())

        ranking = [candidate(place) for place in self._best_places(comparison.scores)]
        earlier = None
        if identified is not None and identified in self:
            earlier = next((each for each in ranking if each.person_id == identified), None)
            earlier = earlier or candidate(self._people.index(identified))
        return judge(ranking, self._min_scores, evidence, earlier)

    def lesson(self, evidence: Sequence[Evidence], named: set[str]) -> Lesson:
        """What a finished passage shows of the people whose photos were taken most like it.

        A poor face with no name teaches nothing: it could be anybody's own, and would raise their threshold.
        """
        if not (self and evidence and (named or clearest(evidence).good)):
            return {}
        comparison = self.compare(evidence)
        expected, spreads = self.impostors.predict(comparison)
        lesson: dict[str, Residual | None] = {}
        for place in self._best_places(comparison.shared.kinship, _TAUGHT):
            row, person_id = self._best_row(place, comparison.scores), self._people[place]
            residual = float(comparison.scores[row] - expected[row])
            most = _HARDLY_AN_IMPOSTOR if comparison.others[row] else _MAY_BE_THEIRS
            theirs = person_id in named or residual > most * spreads[row]
            lesson[person_id] = None if theirs else Residual(float(comparison.shared.light[row]), residual)
        return lesson

    def compare(self, evidence: Sequence[Evidence]) -> Comparison:
        raw = self.raw_scores(evidence)
        others = self._owners != self._owners[raw.argmax()]
        scores = self._scale(evidence).adapted(raw[others], len(self) - 1).standardised(raw)
        shared = self._conditions.shared(self._profile(evidence), self._profiles)
        return Comparison(scores, shared, others, len(self))

    def raw_scores(self, evidence: Sequence[Evidence]) -> Floats:
        """The describer's own score for each template."""
        return self._index.scores([piece.description for piece in evidence]).astype(float)

    def _rows_of(self, person: Enrolled, profiles: Floats) -> tuple[Sequence[Arrays], Floats]:
        descriptions = [template.description for template in person.templates]
        if len(descriptions) == 1:
            return descriptions, profiles
        rows = self.describer.condense(descriptions, weights := person.weights())
        return rows, profiles if len(rows) == len(profiles) else pooled(profiles, weights)[None]

    def _scale(self, evidence: Sequence[Evidence]) -> Scale:
        return (self.calibration or self.samples.calibration).scales[clearest(evidence).part]

    def _profile(self, evidence: Sequence[Evidence]) -> Floats:
        profiles = self._conditions.profiles(np.array([piece.conditions for piece in evidence]))
        return pooled(profiles, np.array([piece.worth + 0.01 for piece in evidence]) ** 2)

    def _excess(self, row: int, comparison: Comparison, baselines: Baselines | None) -> float:
        baseline = baselines and baselines.get(self._people[self._owners[row]])
        return baseline.excess(comparison.shared.light[row], self.impostors.camera_spreads) if baseline else 0

    def _best_places(self, values: Floats, count: int = _CANDIDATES) -> list[int]:
        remaining, places = values.copy(), []
        for _ in range(min(count, len(self))):
            places.append(int(self._owners[remaining.argmax()]))
            remaining[self._rows(places[-1])] = -np.inf
        return places

    def _best_row(self, place: int, scores: Floats) -> int:
        rows = self._rows(place)
        return int(rows.start + scores[rows].argmax())

    def _rows(self, place: int) -> slice:
        return slice(*self._owners.searchsorted([place, place + 1]))
