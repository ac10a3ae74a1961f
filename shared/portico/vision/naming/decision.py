"""The rules that turn a ranking of people into a name, or a reason for none.

Scores, thresholds and margins are in standard deviations of a stranger's score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from portico.vision.naming.evidence import Evidence, clearest
from portico.vision.naming.threshold import GOOD_QUALITY

Reason = Literal["no_face", "too_small", "poor_quality", "nobody_enrolled", "no_match", "ambiguous"]

_WAVER = 1.5  # about how much one person's own score varies from walk to walk
_MARGIN = _WAVER / 3  # over a runner-up who is below the threshold; over one who passes it, a whole _WAVER
_SURE = 0.5  # so far above the threshold, or twice as far below it, more faces seldom change the answer
_GOOD_LOOKS, _MOST_LOOKS = 3, 24  # a stranger is settled by so many good updates, and anybody by so many
# Below the first figure nobody is named. Below the second, it is the likely reason for no match.
_LEAST_EYE_DISTANCE, _SMALL_EYE_DISTANCE = 10, 16
_LEAST_QUALITY, _POOR_QUALITY = 0.1, 0.3
_LEAST_VISIBLE = 0.2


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


def judge(
    ranking: Sequence[Candidate],
    threshold: float,
    min_scores: Mapping[str, float],
    evidence: Sequence[Evidence],
    identified: Candidate | None,
) -> Decision:
    """`identified` is the person whose name already went out. Only a clear contradiction takes it back."""
    chosen = ranking[0]
    if identified and not (identified.score < threshold and chosen.score >= threshold + _WAVER):
        chosen = identified
    runner_up = next((other.score for other in ranking if other.person_id != chosen.person_id), 0)
    margin = chosen.score - runner_up
    stands_out = margin >= (_WAVER if runner_up >= threshold else _MARGIN)
    threshold = max(threshold, min_scores.get(chosen.person_id, threshold))
    lead = chosen.score - threshold

    stands = chosen == identified and min(lead, margin) > -_WAVER
    reason = None if stands else _refusal(clearest(evidence), lead >= 0, stands_out)
    surely_them = reason is None and lead >= _SURE
    surely_nobody = reason is not None and lead < -2 * _SURE and well_seen(evidence)
    return Decision(
        person_id=None if reason else chosen.person_id,
        reason=reason,
        score=chosen.score,
        threshold=round(threshold, 3),
        margin=round(margin, 3),
        candidates=tuple(ranking),
        settled=surely_them or surely_nobody or len(evidence) >= _MOST_LOOKS,
    )


def well_seen(evidence: Sequence[Evidence]) -> bool:
    return sum(piece.part == "whole" and piece.quality >= GOOD_QUALITY for piece in evidence) >= _GOOD_LOOKS


def _refusal(best: Evidence, matches: bool, stands_out: bool) -> Reason | None:
    if best.eye_distance < (_LEAST_EYE_DISTANCE if matches else _SMALL_EYE_DISTANCE):
        return "too_small"
    if best.quality < (_LEAST_QUALITY if matches else _POOR_QUALITY) or best.visible < _LEAST_VISIBLE:
        return "poor_quality"
    if not matches:
        return "no_match"
    return None if stands_out else "ambiguous"
