"""A running camera's advice: logged once for each kind of flaw, and kept up to date for the dashboard."""

import logging
import math
from collections.abc import Container, Sequence
from contextlib import suppress

from portico.alignment.advice.flaws import advise
from portico.alignment.advice.surveyor import ALL_DAY, Surveyor
from portico.bus.advice import publish_advice
from portico.bus.connection import Bus
from portico.bus.messages import End, Frame, FromAlignment, FromCapture
from portico.errors import UnavailableError
from portico.vision.engine import Engine

_REVIEW_EVERY = 2  # seconds of the source's time
_RENEW_EVERY = 60  # the same; unchanged advice is published again in case Redis has lost it

log = logging.getLogger(__name__)


class Adviser:
    def __init__(self, bus: Bus, camera: str, engine: Engine) -> None:
        self._bus, self._camera, self._surveyor = bus, camera, Surveyor(engine, ALL_DAY)
        self._min_face, self._failed = 0, False
        self._said: set[str] = set()
        self._published: dict[str, str] | None = None
        self._reviewed_at = self._published_at = -math.inf

    def note(self, message: FromCapture, results: Sequence[FromAlignment], settled: Container[str]) -> None:
        if self._failed:
            return
        try:
            self._surveyor.note(message, results, settled)
        except Exception:  # the boundary: advice is not worth a passage
            log.exception("%s will get no more advice", self._camera)
            self._failed = True
        if isinstance(message, Frame):
            self._min_face = message.watch.min_face
        if isinstance(message, End) or abs(message.at - self._reviewed_at) >= _REVIEW_EVERY:
            self._review(message.at)

    def _review(self, at: float) -> None:
        advice, self._reviewed_at = advise(self._surveyor.survey(), self._min_face), at
        for kind, words in advice.items():
            if kind not in self._said:
                self._said.add(kind)
                log.warning("%s: %s", self._camera, words)
        if advice != self._published or (advice and abs(at - self._published_at) >= _RENEW_EVERY):
            with suppress(UnavailableError):  # the next read will notice
                publish_advice(self._bus, self._camera, list(advice.values()))
                self._published, self._published_at = advice, at
