"""The rules that turn a ranking of people into a name, or a reason for none.

Scores, thresholds and margins are in standard deviations of a stranger's score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from portico.vision.naming.calibration import Scale
from portico.vision.naming.evidence import Evidence, clearest

Reason = Literal["no_face", "too_small", "poor_quality", "nobody_enrolled", "no_match", "ambiguous"]

_EARLY_SHARE = 0.2  # of the false-name rate is spent on names given before the walk ends
# Added to the threshold for a face of no quality, and for one that is all hidden; in proportion between.
_QUALITY_COST, _HIDDEN_COST = 0.5, 1.0
_HALF = 0.45
_MOST_CAUTION, _FEW_PEOPLE = 0.6, 100
_MARGIN = 0.5
_RIVAL_MARGIN = 1.5  # where the runner-up passes the threshold too: about the spread of one person's scores
_SURE = 0.5  # so far above the threshold, more faces are not worth their cost
_OVERTURN = 1.5  # so far past the threshold, later faces outweigh a name already given
_GOOD_LOOKS, _MOST_LOOKS = 3, 24  # a stranger is settled by so many good looks, and anybody by so many
# Below the first figure nobody is named. Below the second, it is the likely reason for no match.
_LEAST_EYE_DISTANCE, SMALL_EYE_DISTANCE = 10, 16
_LEAST_QUALITY, POOR_QUALITY = 0.1, 0.3
_LEAST_VISIBLE = 0.2
_GOOD_QUALITY = 0.7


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
    settled: bool = False  # more faces are not needed


def threshold_for(chance: float, scale: Scale, evidence: Sequence[Evidence], final: bool) -> float:
    """`chance` is the false-name rate for one template. All tries of a passage together spend no more."""
    looks = len(evidence)
    share = 1 - _EARLY_SHARE * (1 - 1 / looks) if final else _EARLY_SHARE / (looks * (looks + 1))
    best = clearest(evidence)
    doubt = _QUALITY_COST * max(1 - best.quality / _GOOD_QUALITY, 0) + _HIDDEN_COST * max(
        1 - best.visible / _HALF, 0
    )
    return scale.rare(chance * share) + doubt


def caution(room: float, people: int) -> float:
    """Few people say little of how alike a site's faces can be, so more proof is asked where it is cheap.

    `room` is how far the right person usually scores above the threshold.
    """
    return min(max(room / 4, 0), _MOST_CAUTION) * _FEW_PEOPLE / (_FEW_PEOPLE + people)


def judge(
    ranking: Sequence[Candidate],
    threshold: float,
    min_scores: Mapping[str, float],
    evidence: Sequence[Evidence],
    identified: Candidate | None,
) -> Decision:
    """`identified` is the person whose name already went out for this passage."""
    chosen = ranking[0]
    if identified and not (identified.score < threshold and chosen.score >= threshold + _OVERTURN):
        chosen = identified
    runner_up = next((other.score for other in ranking if other.person_id != chosen.person_id), 0)
    margin = chosen.score - runner_up
    needed_margin = _RIVAL_MARGIN if runner_up >= threshold else _MARGIN
    threshold = max(threshold, min_scores.get(chosen.person_id, threshold))
    lead = chosen.score - threshold

    if chosen == identified:
        reason: Reason | None = None if min(lead, margin) > -_OVERTURN else "no_match"
    else:
        reason = _refusal(clearest(evidence), matches=lead >= 0, stands_out=margin >= needed_margin)
    good_looks = sum(piece.part == "whole" and piece.quality >= _GOOD_QUALITY for piece in evidence)
    clear = lead >= _SURE if reason is None else lead < -2 * _SURE and good_looks >= _GOOD_LOOKS
    return Decision(
        person_id=None if reason else chosen.person_id,
        reason=reason,
        score=chosen.score,
        threshold=round(threshold, 3),
        margin=round(margin, 3),
        candidates=tuple(ranking),
        settled=clear or len(evidence) >= _MOST_LOOKS,
    )


def _refusal(best: Evidence, matches: bool, stands_out: bool) -> Reason | None:
    if best.eye_distance < (_LEAST_EYE_DISTANCE if matches else SMALL_EYE_DISTANCE):
        return "too_small"
    if best.quality < (_LEAST_QUALITY if matches else POOR_QUALITY) or best.visible < _LEAST_VISIBLE:
        return "poor_quality"
    if not matches:
        return "no_match"
    return None if stands_out else "ambiguous"
