"""What the enrolled people show when each in turn is left out, and walks in as a stranger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from portico.vision.describer import Arrays
from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.naming.calibration import Calibration, Scale
from portico.vision.naming.evidence import Evidence, gather_evidence
from portico.vision.naming.gallery import Enrolled, Gallery
from portico.vision.parts import PARTS, Part, cut_to

Weakness = Literal["too_small", "poor_quality", "partly_hidden", "unlike_their_other_photos"]

_SAMPLES_WEIGHT = 40  # the samples count as the people that they are
_SCORES_EACH = 500  # kept from one person's comparisons, which bounds memory
_NEAR = 0.5  # below the threshold; another photo of the same pair may well pass it
_SMALL_EYE_DISTANCE = 24  # pixels; two thirds of what the engines look at
_POOR_QUALITY = 0.5  # as for a head turned by 45 degrees


@dataclass(frozen=True, slots=True)
class LookAlikes:
    person_ids: tuple[str, str]
    score: float
    threshold: float


@dataclass
class Review:
    gallery: Gallery  # of at least two people
    people: int = 0
    look_alikes: dict[frozenset[str], LookAlikes] = field(default_factory=dict)
    weak_photos: dict[str, Weakness] = field(default_factory=dict)  # by the photo's id
    _scores: dict[Part, list[Floats]] = field(default_factory=lambda: {part: [] for part in PARTS})

    def leave_out(self, person_id: str, faces: Mapping[str, Face]) -> None:
        """`faces` holds the face of each of this person's photos, by the photo's id."""
        describer = self.gallery.describer
        templates = {photo_id: describer.template(face) for photo_id, face in faces.items()}
        seen = {photo_id: gather_evidence(describer, [face]) for photo_id, face in faces.items()}
        for photo_id, evidence in seen.items():
            others = [template for other, template in templates.items() if other != photo_id]
            if weakness := _flaw(evidence) or self._mismatch(person_id, evidence, others):
                self.weak_photos[photo_id] = weakness
        self.gallery.remove(person_id)
        for evidence in seen.values():
            self._note_look_alikes(person_id, evidence)
        self._note_scores(max(faces.values(), key=lambda face: face.quality))
        self.gallery.put({person_id: Enrolled(list(templates.values()))})
        self.people += 1

    def calibration(self) -> Calibration:
        """The samples' scales, moved towards this site's as far as its number of people warrants."""
        share = self.people / (self.people + _SAMPLES_WEIGHT)
        scales = self.gallery.samples.calibration.scales
        own = {part: Scale.of(np.concatenate(scores)) for part, scores in self._scores.items()}
        return Calibration({part: scales[part].blend(own[part], share) for part in PARTS})

    def _mismatch(self, person_id: str, evidence: Evidence, others: Sequence[Arrays]) -> Weakness | None:
        if not others:
            return None
        self.gallery.put({person_id: Enrolled(others)})
        decision = self.gallery.decide([evidence])
        own = next((each.score for each in decision.candidates if each.person_id == person_id), 0)
        return "unlike_their_other_photos" if own < (decision.threshold or 0) - _NEAR else None

    def _note_look_alikes(self, person_id: str, evidence: Evidence) -> None:
        decision = self.gallery.decide([evidence])
        for other in decision.candidates:
            pair = frozenset([person_id, other.person_id])
            known = self.look_alikes.get(pair)
            if decision.threshold and other.score >= (known.score if known else decision.threshold - _NEAR):
                self.look_alikes[pair] = LookAlikes(
                    (person_id, other.person_id), other.score, decision.threshold
                )

    def _note_scores(self, face: Face) -> None:
        for part in PARTS:
            scores = self.gallery.raw_scores([gather_evidence(self.gallery.describer, [cut_to(face, part)])])
            self._scores[part].append(scores[:: 1 + len(scores) // _SCORES_EACH].copy())


def _flaw(photo: Evidence) -> Weakness | None:
    if photo.eye_distance < _SMALL_EYE_DISTANCE:
        return "too_small"
    if photo.quality < _POOR_QUALITY:
        return "poor_quality"
    return "partly_hidden" if photo.partly_hidden else None
