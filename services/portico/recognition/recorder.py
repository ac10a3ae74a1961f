"""Writing decisions to the database, and counting them."""

import time
from datetime import UTC, datetime
from functools import cache
from typing import get_args

from msgspec import to_builtins
from prometheus_client import Counter, Histogram

from portico.bus.messages import TrackClosed, TrackMessage
from portico.metrics import LATENCY_BUCKETS
from portico.recognition.stage import Outcome
from portico.store import Store, history
from portico.store.baselines import LIVE, BaselineKey
from portico.store.passages import NewPassage
from portico.vision.engine import Engine
from portico.vision.naming.decision import Decision, Reason

_PASSAGES = Counter("portico_passages_total", "Passages, by outcome.", ["camera", "outcome"])
_FACE_WIDTH = Histogram(
    "portico_face_width_pixels",
    "The widest that each passage's face got.",
    ["camera"],
    buckets=(30, 40, 50, 60, 80, 100, 130, 160, 200, 300),
)
_LATENCY = Histogram(
    "portico_naming_latency_seconds",
    "From reading the frame that decided a name to storing `identified`.",
    ["camera"],
    buckets=LATENCY_BUCKETS,
)


@cache
def start_counting(camera: str) -> None:
    """Series start at 0, or Prometheus would miss their first rise."""
    for outcome in (history.NAMED, *get_args(Reason)):
        _PASSAGES.labels(camera, outcome)
    _FACE_WIDTH.labels(camera)
    _LATENCY.labels(camera)


def record_name(store: Store, message: TrackMessage, person_id: str) -> None:
    if store.passages.identify(message.track, message.camera, person_id, _time(message.at), message.source):
        _LATENCY.labels(message.camera).observe(time.time() - message.sent_at)


def baseline_key(message: TrackMessage, engine: Engine) -> BaselineKey:
    recording = LIVE if message.source == "live" else f"file/{message.opening}"
    return BaselineKey(engine.describer.model_hash, message.camera, recording)


def record_passage(
    store: Store, engine: Engine, closed: TrackClosed, outcome: Outcome, decision: Decision
) -> None:
    passage = NewPassage(
        id=closed.track,
        camera=closed.camera,
        source=closed.source,
        direction=closed.direction,
        started_at=_time(closed.started_at),
        ended_at=_time(closed.ended_at),
        face_width=closed.face_width,
        decision=history.StoredDecision(
            person_id=decision.person_id,
            reason=decision.reason,
            score=decision.score,
            threshold=decision.threshold,
            margin=decision.margin,
            engine=engine.name,
            model_hash=engine.describer.model_hash,
        ),
        candidates=[(candidate.person_id, candidate.score) for candidate in decision.candidates],
        pictures=[portrait.jpeg for portrait in outcome.findings.portraits],
        fused=next((portrait.jpeg for portrait in outcome.findings.fused), None),
        frames=to_builtins(closed.sightings),
    )
    with store.transaction():
        if recorded := store.passages.record(passage):  # so a replay teaches nothing twice
            store.baselines.teach(baseline_key(closed, engine), outcome.lesson)
    if recorded:
        _PASSAGES.labels(closed.camera, decision.reason or history.NAMED).inc()
        _FACE_WIDTH.labels(closed.camera).observe(closed.face_width)


def _time(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)
