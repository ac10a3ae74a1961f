"""A second look at who is stored: weak photos, look-alikes, and how they score as each other's impostors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from portico.enrolment.gallery import LiveGallery
from portico.enrolment.judging import Flaw, JudgedPhoto
from portico.enrolment.screening import outnumbered, same_person
from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.naming.evidence import Evidence, gather_evidence
from portico.vision.naming.gallery import Enrolled
from portico.vision.naming.scale import Calibration, Scale
from portico.vision.parts import PARTS, Part, cut_to

Weakness = Literal[Flaw, "too_small", "unlike_their_other_photos"]

_SAMPLES_WEIGHT = 40  # the samples count as the people that they are
_SCORES_EACH = 500  # kept from one person's comparisons, which bounds memory
_NEAR = 0.5  # below the threshold; another photo of the same pair may well pass it
_NO_STRANGER = 4  # a score; a twin, or somebody enrolled twice, would stretch the scale for everybody
_SMALL_EYE_DISTANCE = 24  # pixels; two thirds of what the engines look at
_POOR_QUALITY = 0.5  # as for a head turned by 45 degrees


def weak_photos(photos: Mapping[str, JudgedPhoto], live: LiveGallery) -> dict[str, Weakness]:
    """Of one person's photos, by id. Where two disagree and nothing decides, both are weak."""
    flaws = {photo_id: flaw for photo_id, judged in photos.items() if (flaw := _flaw(judged))}
    usable = {photo_id: judged for photo_id, judged in photos.items() if not judged.flaw}
    odd = outnumbered(same_person(list(usable.values()), live))
    strays = [photo_id for photo_id, is_odd in zip(usable, odd, strict=True) if is_odd]
    return flaws | dict.fromkeys(strays, "unlike_their_other_photos")


def _flaw(judged: JudgedPhoto) -> Weakness | None:
    if judged.evidence.eye_distance < _SMALL_EYE_DISTANCE:
        return "too_small"
    return judged.flaw or ("poor_quality" if judged.evidence.quality < _POOR_QUALITY else None)


@dataclass(frozen=True, slots=True)
class LookAlikes:
    person_ids: tuple[str, str]
    score: float
    threshold: float


@dataclass
class Review:
    """Each person in turn is left out, and walks in as a stranger."""

    live: LiveGallery  # of at least two people
    people: int = 0
    look_alikes: dict[frozenset[str], LookAlikes] = field(default_factory=dict)
    weak_photos: dict[str, Weakness] = field(default_factory=dict)  # by the photo's id
    _scores: dict[Part, list[Floats]] = field(default_factory=lambda: {part: [] for part in PARTS})

    def leave_out(self, person_id: str, photos: Mapping[str, JudgedPhoto]) -> None:
        """`photos` holds each of this person's photos, by id."""
        self.weak_photos |= weak_photos(photos, self.live)
        self.live.gallery.remove(person_id)
        for judged in photos.values():
            self._note_look_alikes(person_id, judged.evidence)
        self._note_scores(max(photos.values(), key=lambda judged: judged.evidence.worth).face)
        self.live.gallery.put({person_id: Enrolled([judged.template for judged in photos.values()])})
        self.people += 1

    def calibration(self) -> Calibration:
        """The samples' scales, moved towards this site's as far as its number of people warrants."""
        share = self.people / (self.people + _SAMPLES_WEIGHT)
        scales = self.live.gallery.samples.calibration.scales
        own = {part: Scale.of(np.concatenate(scores)) for part, scores in self._scores.items()}
        return Calibration({part: scales[part].blend(own[part], share) for part in PARTS})

    def _note_look_alikes(self, person_id: str, evidence: Evidence) -> None:
        for other in self.live.gallery.decide([evidence]).candidates:
            pair = frozenset([person_id, other.person_id])
            known = self.look_alikes.get(pair)
            if other.score >= (known.score if known else other.threshold - _NEAR):
                self.look_alikes[pair] = LookAlikes(
                    (person_id, other.person_id), other.score, other.threshold
                )

    def _note_scores(self, face: Face) -> None:
        gallery = self.live.gallery
        for part in PARTS:
            walk = [gather_evidence(gallery.describer, [cut_to(face, part)])]
            scores = gallery.raw_scores(walk)[gallery.compare(walk).scores < _NO_STRANGER]
            self._scores[part].append(scores[:: 1 + len(scores) // _SCORES_EACH].copy())
