"""The rules that turn a ranking of people into a name, or a reason for none.

Scores, thresholds and margins are in standard deviations of a stranger's score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from portico.vision.naming.conditions import CLEAR
from portico.vision.naming.evidence import Evidence, clearest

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
    threshold: float  # what the false-name rate asks of this face, for this person

    @property
    def passes(self) -> bool:
        return self.score >= self.threshold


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
    min_scores: Mapping[str, float],
    evidence: Sequence[Evidence],
    identified: Candidate | None,
) -> Decision:
    """`identified` is the person whose name already went out. Only a clear contradiction takes it back."""
    chosen = ranking[0]
    if identified and (identified.passes or chosen.score < chosen.threshold + _WAVER):
        chosen = identified
    runner_up = next((other for other in ranking if other.person_id != chosen.person_id), None)
    margin = chosen.score - (runner_up.score if runner_up else 0)
    # A twin's own threshold may be high, as after enrolment at this door. They are a rival all the same.
    rival = runner_up and runner_up.score >= min(runner_up.threshold, chosen.threshold)
    stands_out = margin >= (_WAVER if rival else _MARGIN)
    threshold = max(chosen.threshold, min_scores.get(chosen.person_id, chosen.threshold))
    lead = chosen.score - threshold

    stands = chosen == identified and min(lead, margin) > -_WAVER
    reason = None if stands else _refusal(clearest(evidence), lead >= 0, stands_out)
    surely_them = reason is None and lead >= _SURE
    surely_nobody = reason is not None and lead < -2 * _SURE and well_seen(evidence)
    return Decision(
        person_id=None if reason else chosen.person_id,
        reason=reason,
        score=chosen.score,
        threshold=threshold,
        margin=round(margin, 3),
        candidates=tuple(ranking),
        settled=surely_them or surely_nobody or len(evidence) >= _MOST_LOOKS,
    )


def well_seen(evidence: Sequence[Evidence]) -> bool:
    return sum(piece.good for piece in evidence) >= _GOOD_LOOKS


def _refusal(best: Evidence, matches: bool, stands_out: bool) -> Reason | None:
    if best.eye_distance < (_LEAST_EYE_DISTANCE if matches else _SMALL_EYE_DISTANCE):
        return "too_small"
    if best.quality * best.clarity < _LEAST_QUALITY or best.visible < _LEAST_VISIBLE:
        return "poor_quality"
    if not matches:
        return "poor_quality" if best.quality < _POOR_QUALITY or best.clarity < CLEAR else "no_match"
    return None if stands_out else "ambiguous"
