"""An open passage's record in Redis, which any recognition worker may carry forward."""

from dataclasses import dataclass

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis

_LOAD = """
redis.call('EXPIRE', KEYS[1], ARGV[1])
redis.call('HSETNX', KEYS[1], 'next', 0)
redis.call('EXPIRE', KEYS[1], ARGV[1])
return {redis.call('EXISTS', KEYS[2]), unpack(redis.call('HMGET', KEYS[1], 'next', 'person', 'evidence'))}
"""


@dataclass(frozen=True, slots=True)
class Progress:
    track: str
    next: int  # the number of the message that is due
    person_id: str | None = None  # who was identified
    evidence: bytes = b""
    settled: bool = False


@reaching_redis()
def load_progress(bus: Bus, track: str) -> Progress:
    settled, number, person, evidence = bus.register_script(_LOAD)(
        [keys.passage(track), keys.settled(track)], [keys.STATE_LIFE]
    )
    return Progress(track, int(number), person.decode() if person else None, evidence or b"", bool(settled))


@reaching_redis()
def came_through(bus: Bus, track: str) -> bool:
    """Whether this Redis carried the passage, lately. Several pipelines may share one database."""
    return bool(bus.exists(keys.passage(track)))


@reaching_redis()
def forget_open_passages(bus: Bus, person_id: str) -> None:
    """Drop what is held of a person who is in front of a camera while they are erased."""
    for key in bus.scan_iter(keys.passage("*"), count=1000):
        if bus.hget(key, "person") == person_id.encode():
            bus.hdel(key, "person", "evidence")
