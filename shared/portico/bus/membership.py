"""A worker's lease: it is one of its role's workers for as long as it keeps beating."""

import secrets
import time
from dataclasses import dataclass
from typing import Literal

from prometheus_client import Gauge

from portico.bus import keys
from portico.bus.connection import Bus, check_redis, entry_time, reaching_redis
from portico.errors import ModelError
from portico.metrics import BACKLOG_AGE, count_lost
from portico.vision.engine import Engine

Role = Literal["alignment", "recognition"]

_WORKERS = Gauge("portico_workers", "Workers that are alive, as this one sees it.", ["role"])

# A worker's name starts with its model, so the living names say which model is in use.
# Leases and stream ids from before the clock was set back lie in the future, and would never age.
_BEAT = """
local aligners, recognisers, epoch, faces, mine, beats = unpack(KEYS)
local me, model, lease, life, group, role = unpack(ARGV)
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
for _, workers in ipairs{aligners, recognisers} do
    redis.call('ZREMRANGEBYSCORE', workers, 0, now)
    redis.call('ZREMRANGEBYSCORE', workers, now + 61000, '+inf')
    local other = redis.call('ZRANGE', workers, 0, 0)[1]
    if other and string.sub(other, 1, #model + 1) ~= model .. ' ' then return other end
end
redis.call('ZADD', mine, now + lease, me)
redis.call('HSET', beats, role, now)
local stream = redis.call('XLEN', faces) == 0 and redis.pcall('XINFO', 'STREAM', faces) or {}
for i = 1, #stream, 2 do
    if stream[i] == 'last-generated-id' and tonumber(string.match(stream[i + 1], '%d+')) > now + 1000 then
        redis.call('DEL', faces)
    end
end
redis.call('SET', epoch, me .. now, 'NX')
redis.pcall('XGROUP', 'CREATE', faces, group, 0, 'MKSTREAM')
local expired = redis.call('XTRIM', faces, 'MINID', now - life * 1000)
for _, key in ipairs{mine, epoch, faces, beats} do redis.call('EXPIRE', key, life) end
local oldest = redis.call('XRANGE', faces, '-', '+', 'COUNT', 1)[1]
return {now, redis.call('GET', epoch), redis.call('ZCARD', aligners), redis.call('ZCARD', recognisers),
    expired, oldest and oldest[1] or false, redis.call('XLEN', faces), redis.call('MEMORY', 'USAGE', faces)}
"""
_LEAVE_UNLESS_LAST = """
local score = redis.call('ZSCORE', KEYS[1], ARGV[1])
return redis.call('ZCARD', KEYS[1]) > (score and 1 or 0) and redis.call('ZREM', KEYS[1], ARGV[1]) + 1
"""


@dataclass(frozen=True, slots=True)
class Pulse:
    """What a worker learns with each beat."""

    clock_offset: float = 0  # Redis's clock less ours
    emptied: bool = False  # Redis has lost its data since the last beat
    faces_waiting: int = 0
    faces_bytes: int = 0

    def age(self, entry: bytes) -> float:
        """Seconds since a stream's entry was added. It needs no agreement between the hosts' clocks."""
        return self.now() - entry_time(entry)

    def now(self) -> float:
        """By Redis's clock."""
        return time.time() + self.clock_offset


class Membership:
    def __init__(self, bus: Bus, role: Role, engine: Engine, lease: float) -> None:
        self.model = f"{engine.name}/{engine.describer.model_hash[:16]}"
        # Names sort by age, so a newcomer takes no camera just because the cameras do not divide evenly.
        self.name = f"{self.model} {time.time_ns()}-{secrets.token_hex(4)}"
        self.lease = lease
        self._bus, self.role = bus, role
        self._epoch: bytes | None = None
        self._script = bus.register_script(_BEAT)

    @reaching_redis()
    def beat(self) -> Pulse:
        """Raises ModelError, and does not join, while workers with another model are alive."""
        if self._epoch is None:
            check_redis(self._bus)
        aligning, recognising, mine = map(keys.workers, ("alignment", "recognition", self.role))
        reply = self._script(
            [aligning, recognising, keys.EPOCH, keys.FACES, mine, keys.BEATS],
            [self.name, self.model, int(self.lease * 1000), keys.STATE_LIFE, keys.FACES_GROUP, self.role],
        )
        if isinstance(reply, bytes):
            theirs = reply.decode().split()[0]
            raise ModelError(f"this worker's model is {self.model}, but those at work have {theirs}")
        now, epoch, aligners, recognisers, expired, oldest, waiting, size = reply
        emptied, self._epoch = self._epoch not in (None, epoch), epoch
        pulse = Pulse(now / 1000 - time.time(), emptied, waiting, size or 0)
        count_lost("track_messages", expired, "no recognition worker took them in time")
        BACKLOG_AGE.labels("faces").set(max(pulse.age(oldest), 0) if oldest else 0)
        _WORKERS.labels("alignment").set(aligners)
        _WORKERS.labels("recognition").set(recognisers)
        return pulse

    @reaching_redis()
    def count(self, role: Role) -> int:
        return int(self._bus.zcard(keys.workers(role)))

    @reaching_redis()
    def leave_unless_last(self) -> bool:
        """Of workers that stop together, exactly one is told that it is the last, and has to finish up."""
        return bool(self._bus.eval(_LEAVE_UNLESS_LAST, 1, keys.workers(self.role), self.name))

    @reaching_redis()
    def leave(self) -> None:
        self._bus.zrem(keys.workers(self.role), self.name)
