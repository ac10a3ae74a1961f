"""The one consumer loop: keep the lease, do some work, and wait out whatever is away."""

import logging
import time
from threading import Event
from typing import Protocol

from portico.bus.membership import Membership, Pulse
from portico.errors import ModelError, UnavailableError
from portico.watchdog import Guard
from portico.worker import RETRY_SECONDS, Absence

log = logging.getLogger(__name__)


class Consumer(Protocol):
    """After an UnavailableError, any call may be repeated without harm."""

    def on_beat(self, pulse: Pulse) -> None: ...

    def step(self, seconds: float) -> bool:
        """Do a little work, waiting up to `seconds` for some. Tells whether there was any."""

    def finish(self) -> None:
        """Hand the work over or bring it to an end, within a few seconds."""


def consume(consumer: Consumer, membership: Membership, stop: Event) -> None:
    """Beats come from the thread that works, so a worker that hangs loses its lease."""
    with Guard(membership.role) as guard:
        joined = _work(consumer, membership, stop, guard)
    try:
        if joined:
            consumer.finish()
            membership.leave()
    except UnavailableError as error:
        log.warning("stopping with work unfinished: %s", error)


def _work(consumer: Consumer, membership: Membership, stop: Event, guard: Guard) -> bool:
    """Tells whether it was one of the workers when it was stopped."""
    absence, next_beat, joined, announced = Absence(), 0.0, False, False
    interval = min(membership.lease / 4, 1)  # also the longest that a signal goes unnoticed
    while not stop.is_set():
        guard.note()
        try:
            if time.monotonic() >= next_beat:
                joined = False
                consumer.on_beat(membership.beat())
                if not announced:
                    log.info("%s is ready, with the model %s", membership.role, membership.model)
                    announced = True
                next_beat, joined = time.monotonic() + interval, True
            consumer.step(max(next_beat - time.monotonic(), 0))
        except (UnavailableError, ModelError) as error:
            absence.note(error)
            next_beat = 0
            stop.wait(RETRY_SECONDS)
        else:
            absence.end()
    return joined
