"""The recognition stage: a track's messages in, in order, and a decision out."""

from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from portico.bus.messages import TrackClosed, TrackMessage
from portico.recognition.pictures import Portrait, best_portraits
from portico.vision.naming.baselines import Baseline, Lesson
from portico.vision.naming.decision import Decision
from portico.vision.naming.evidence import Evidence, gather_evidence
from portico.vision.naming.gallery import Gallery

MAX_EVIDENCE = 64  # messages; several times what a walk sends, and it bounds a stranger who stays for hours


class Findings(Struct, frozen=True):
    """All that is known of an open passage."""

    evidence: tuple[Evidence, ...] = ()
    portraits: tuple[Portrait, ...] = ()
    fused: tuple[Portrait, ...] = ()  # the best one, if there is any
    identified: str | None = None  # a person's id
    settled: bool = False
    baselines: dict[str, Baseline] = {}  # its camera's, as of its start


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: Findings
    decision: Decision | None = None  # the final one for a TrackClosed; otherwise only the first with a name
    lesson: Lesson = field(default_factory=dict)  # for the camera's baselines, from a TrackClosed


class RecognitionStage:
    """It keeps nothing itself, so any worker can take any message."""

    def __init__(self, gallery: Gallery, *, portraits: bool = True) -> None:
        self._gallery, self._portraits = gallery, portraits

    def process(self, findings: Findings, message: TrackMessage) -> Outcome:
        """Once it is settled, faces are ignored: whether they were sent at all is a matter of timing."""
        news = bool(message.faces) and not findings.settled
        if news:
            latest = gather_evidence(self._gallery.describer, message.faces, message.fused, message.number)
            findings = replace(findings, evidence=(*findings.evidence, latest))
        if news and self._portraits:
            findings = replace(
                findings,
                portraits=best_portraits(findings.portraits, message.faces),
                fused=best_portraits(findings.fused, filter(None, [message.fused]), most=1),
            )
        final = isinstance(message, TrackClosed)
        if not (news or final):
            return Outcome(findings)
        if not findings.evidence and findings.identified in self._gallery:
            return Outcome(findings, Decision(findings.identified, None))  # the name outlived its evidence
        evidence, baselines = findings.evidence, findings.baselines
        decision = self._gallery.decide(
            evidence, final=final, identified=findings.identified, baselines=baselines
        )
        if final:
            named = set(filter(None, [findings.identified, decision.person_id]))
            return Outcome(findings, decision, self._gallery.lesson(evidence, named))
        first_name = findings.identified is None and decision.person_id is not None
        findings = replace(
            findings,
            identified=findings.identified or decision.person_id,
            settled=decision.settled or len(findings.evidence) >= MAX_EVIDENCE,
        )
        return Outcome(findings, decision if first_name else None)
