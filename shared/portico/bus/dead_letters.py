"""Messages that cannot be decoded or processed are set aside, so that their stream moves on."""

import logging
from typing import Literal

from prometheus_client import Counter

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis

MAX_TRIES = 3
_KEPT = 1000
_HEAD_BYTES = 160  # enough to tell what a message was, and too little to hold a face

log = logging.getLogger(__name__)
_DEAD_LETTERS = Counter("portico_dead_letters_total", "Messages that were set aside.", ["stream"])
for _stream in ("frames", "faces"):
    _DEAD_LETTERS.labels(_stream)

_SET_ASIDE = """
redis.call('XTRIM', KEYS[1], 'MINID', (redis.call('TIME')[1] - ARGV[1]) * 1000)
redis.call('XADD', KEYS[1], 'MAXLEN', ARGV[2], '*', unpack(ARGV, 3))
redis.call('EXPIRE', KEYS[1], ARGV[1])
"""
CRASHED = "a worker died each time that it worked on it"


def reason_for(error: Exception) -> str:
    log.debug("a message failed", exc_info=error)
    return f"{type(error).__name__}: {error}"[:300]


@reaching_redis()
def set_aside(
    bus: Bus, stream: Literal["frames", "faces"], entry: bytes, payload: bytes, reason: str
) -> None:
    fields = ["stream", stream, "entry", entry, "reason", reason, "head", payload[:_HEAD_BYTES]]
    bus.eval(_SET_ASIDE, 1, keys.DEAD_LETTERS, keys.STATE_LIFE, _KEPT, *fields)
    _DEAD_LETTERS.labels(stream).inc()
    log.error("set aside message %s of the %s stream: %s", entry.decode(), stream, reason)
