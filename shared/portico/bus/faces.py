"""Recognition's end of the faces stream. An entry leaves the stream when it has been dealt with."""

from collections.abc import Iterator
from dataclasses import dataclass

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis
from portico.bus.evidence import Progress

# One name for all workers: entries are taken over by their age, and no dead names pile up in the group.
_CONSUMER = "any"
NO_ENTRY = b"0-0"

# Only the first to acknowledge an entry writes, so a worker that was paused changes nothing.
_FINISH = """
local faces, behind, passage, settled = unpack(KEYS)
local group, entry, overloaded, life, number, person, evidence, is_settled = unpack(ARGV)
if redis.call('XACK', faces, group, entry) == 0 then return end
redis.call('XDEL', faces, entry)
if overloaded == '1' then redis.call('SET', behind, 1, 'PX', 250) end
if not passage then return end
redis.call('HSET', passage, 'next', number, 'person', person, 'evidence', evidence)
redis.call('EXPIRE', passage, life)
if is_settled == '1' then redis.call('SET', settled, 1, 'EX', life) else redis.call('DEL', settled) end
"""
_COUNT_TRY = """
redis.call('EXPIRE', KEYS[1], 60)
local tries = redis.call('INCRBY', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], 60)
return tries
"""


@dataclass(frozen=True, slots=True)
class Delivery:
    id: bytes
    payload: bytes
    taken_over: bool  # from a worker that died or stalled


@reaching_redis()
def send(bus: Bus, payload: bytes) -> None:
    """For a message that no checkpoint of alignment's brings."""
    bus.xadd(keys.FACES, {"message": payload})


@reaching_redis()
def read_faces(bus: Bus, seconds: float) -> list[Delivery]:
    block = int(seconds * 1000) or None
    streams = bus.xreadgroup(keys.FACES_GROUP, _CONSUMER, {keys.FACES: ">"}, count=1, block=block)
    return [
        Delivery(entry, fields.get(b"message", b""), taken_over=False)
        for _, entries in streams
        for entry, fields in entries
    ]


@reaching_redis()
def take_over_faces(bus: Bus, idle_seconds: float) -> list[Delivery]:
    _, entries, _ = bus.xautoclaim(keys.FACES, keys.FACES_GROUP, _CONSUMER, int(idle_seconds * 1000))
    return [Delivery(entry, fields.get(b"message", b""), taken_over=True) for entry, fields in entries]


@reaching_redis()
def finish(bus: Bus, entry: bytes, progress: Progress | None = None, *, overloaded: bool = False) -> None:
    """Acknowledge an entry and save what came of it, in one step."""
    names = [keys.FACES, keys.BEHIND]
    values: list[object] = [keys.FACES_GROUP, entry, int(overloaded), keys.STATE_LIFE]
    if progress:
        names += [keys.passage(progress.track), keys.settled(progress.track)]
        values += [progress.next, progress.person_id or "", progress.evidence, int(progress.settled)]
    bus.register_script(_FINISH)(names, values)


@reaching_redis()
def count_try(bus: Bus, entry: bytes, step: int = 1) -> int:
    return int(bus.eval(_COUNT_TRY, 1, keys.tries(entry.decode()), step))


def any_before(bus: Bus, entry: bytes) -> bool:
    """Whether an earlier entry is still to be dealt with."""
    return still_waiting(bus, b"(" + entry)


def payloads_before(bus: Bus, entry: bytes) -> Iterator[bytes]:
    """Of the earlier entries that are still to be dealt with. They are large, so they come one at a time."""
    after = b"-"
    while True:
        with reaching_redis():
            found = bus.xrange(keys.FACES, min=after, max=b"(" + entry, count=1)
        if not found:
            return
        earlier, fields = found[0]
        after = b"(" + earlier
        yield fields.get(b"message", b"")


@reaching_redis()
def last_waiting(bus: Bus) -> bytes:
    return next((entry for entry, _ in bus.xrevrange(keys.FACES, count=1)), NO_ENTRY)


@reaching_redis()
def still_waiting(bus: Bus, up_to: bytes) -> bool:
    return bool(bus.xrange(keys.FACES, max=up_to, count=1))
