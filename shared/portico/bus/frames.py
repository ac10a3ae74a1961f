"""Alignment's end of the cameras' streams: who owns which, reading them, and checkpoints."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis

# Each worker takes free cameras up to its share. A camera that has nothing more to do is retired.
_CLAIM = """
local feeds, owners, workers = unpack(KEYS)
local me, life, mode, capturer, tracking, frames, watched = unpack(ARGV)
redis.call('EXPIRE', owners, life)
for i = 8, #ARGV do
    if redis.call('HSETNX', owners, ARGV[i], me) == 1 then
        redis.call('SADD', feeds, ARGV[i])
        redis.call('SET', tracking .. ARGV[i], 1, 'EX', life)
    end
end
local mine, free, count = {}, {}, 0
for _, camera in ipairs(redis.call('SMEMBERS', feeds)) do
    local owner = redis.call('HGET', owners, camera)
    local waiting = redis.call('XLEN', frames .. camera)
    if waiting + redis.call('EXISTS', capturer .. camera, tracking .. camera) == 0 then
        redis.call('SREM', feeds, camera)
        redis.call('HDEL', owners, camera)
    else
        count = count + 1
        if owner == me then table.insert(mine, camera)
        elseif not (owner and redis.call('ZSCORE', workers, owner)) then table.insert(free, camera) end
    end
end
local names, share = redis.call('ZRANGE', workers, 0, -1), count
table.sort(names)
for rank, name in ipairs(names) do
    if name == me then share = math.floor((count + #names - rank) / #names) end
end
while mode == 'take' and #mine < share and #free > 0 do
    table.insert(mine, table.remove(free))
    redis.call('HSET', owners, mine[#mine], me)
end
local seen = {}
for _, camera in ipairs(mine) do
    if redis.call('EXISTS', watched .. camera) == 1 then table.insert(seen, camera) end
end
redis.call('EXPIRE', owners, life)
redis.call('EXPIRE', feeds, life)
return {mine, share, seen}
"""
_RELEASE = "if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end"

_LOAD = """
local checkpoint, frames = unpack(KEYS)
redis.call('EXPIRE', checkpoint, ARGV[1])
local waiting = redis.call('XLEN', frames)
local tries = redis.call('HINCRBY', checkpoint, 'tries', math.min(waiting, 1))
redis.call('EXPIRE', checkpoint, ARGV[1])
return {waiting, tries, unpack(redis.call('HMGET', checkpoint, 'serial', 'state'))}
"""

# Fenced twice: by the owner, and by the checkpoint that this one follows. An emptied Redis has neither.
# A stream whose ids lie in the future, since the clock was set back, is begun anew so that its entries age.
_COMMIT = """
local owners, checkpoint, frames, faces, drained, tracking = unpack(KEYS)
local me, camera, life, previous, serial, position, open_tracks, state = unpack(ARGV)
local stored = redis.call('HGET', checkpoint, 'serial') or previous
if stored == serial then return 1 end
if stored ~= previous or (redis.call('HGET', owners, camera) or me) ~= me then return 0 end
redis.call('XTRIM', frames, 'MINID', position)
redis.call('XDEL', frames, position)
local ahead = tonumber(string.match(position, '%d+')) / 1000 - redis.call('TIME')[1]
if ahead > 2 and redis.call('XLEN', frames) == 0 then redis.call('DEL', frames) end
redis.call('HSET', checkpoint, 'serial', serial, 'state', state, 'tries', 0)
for i = 9, #ARGV do redis.call('XADD', faces, '*', 'message', ARGV[i]) end
if open_tracks ~= '' then redis.call('SET', tracking, open_tracks) else redis.call('DEL', tracking) end
if redis.call('XLEN', frames) + redis.call('LLEN', drained) == 0 then redis.call('LPUSH', drained, 1) end
for _, key in ipairs{checkpoint, faces, drained, tracking} do redis.call('EXPIRE', key, life) end
return 1
"""

# One entry at a time, since each may hold megabytes.
_SKIP = """
local position, up_to, entries, frames = ARGV[1], ARGV[2], 0, 0
while true do
    local entry = redis.call('XRANGE', KEYS[1], '(' .. position, up_to, 'COUNT', 1)[1]
    if not entry or entry[2][#entry[2] - 1] ~= 'live' then return {position, entries, frames} end
    position, entries, frames = entry[1], entries + 1, frames + (entry[2][1] == 'live' and 1 or 0)
end
"""


@dataclass(frozen=True, slots=True)
class Share:
    cameras: list[str]  # those that this worker owns
    size: int  # how many it should own
    watched: list[str]


@dataclass(frozen=True, slots=True)
class Entry:
    id: bytes
    kind: str  # "live" may be shed, "file" may not, and "flush" asks for a checkpoint
    payload: bytes


@dataclass(frozen=True, slots=True)
class Skipped:
    position: bytes
    entries: int
    frames: int  # the other entries were ticks and ends


@dataclass(frozen=True, slots=True)
class Feedback:
    """How recognition is doing."""

    behind: bool
    waiting: float  # messages for each of its workers
    settled: set[str]  # of the tracks asked about


@reaching_redis()
def claim_cameras(bus: Bus, worker: str, tracking: Collection[str], *, take_more: bool) -> Share:
    """`tracking` are the cameras whose open tracks this worker holds; it keeps them if Redis forgot."""
    prefixes = (key("") for key in (keys.capturer, keys.tracking, keys.frames, keys.watched))
    mine, size, watched = bus.register_script(_CLAIM)(
        [keys.FEEDS, keys.OWNERS, keys.workers("alignment")],
        [worker, keys.STATE_LIFE, "take" if take_more else "keep", *prefixes, *tracking],
    )
    return Share(sorted(name.decode() for name in mine), size, [name.decode() for name in watched])


@reaching_redis()
def read_frames(bus: Bus, after: Mapping[str, bytes], seconds: float) -> dict[str, Entry]:
    """The next entry of each camera that has one, waiting up to `seconds` for any."""
    streams = {keys.frames(camera): position for camera, position in after.items()}
    return {
        stream.decode().removeprefix(keys.frames("")): Entry(entry, kind.decode(errors="replace"), payload)
        for stream, [(entry, fields)] in bus.xread(streams, count=1, block=int(seconds * 1000) or None)
        for kind, payload in [fields.popitem()]
    }


@reaching_redis()
def skip_live(bus: Bus, camera: str, after: bytes, until: float) -> Skipped:
    """Pass over the live entries that were added until then, by Redis's clock, without fetching them."""
    return Skipped(*bus.register_script(_SKIP)([keys.frames(camera)], [after, int(until * 1000)]))


@reaching_redis()
def read_feedback(bus: Bus, tracks: Sequence[str]) -> Feedback:
    commands = bus.pipeline(transaction=False).xlen(keys.FACES).zcard(keys.workers("recognition"))
    waiting, workers, (behind, *flags) = commands.mget([keys.BEHIND, *map(keys.settled, tracks)]).execute()
    settled = {track for track, flag in zip(tracks, flags, strict=True) if flag}
    return Feedback(bool(behind), waiting / max(workers, 1), settled)


@reaching_redis()
def in_flight(bus: Bus, cameras: Collection[str]) -> bool:
    """Whether any of these cameras has entries that wait, or an open track."""
    return any(bus.xlen(keys.frames(camera)) or bus.exists(keys.tracking(camera)) for camera in cameras)


@reaching_redis()
def is_tracked(bus: Bus, camera: str, track: str) -> bool:
    """Whether the track is open in the camera's checkpoint."""
    return track.encode() in (bus.get(keys.tracking(camera)) or b"").split()


class Ownership:
    """One worker's hold on one camera's checkpoint, from loading it until another worker takes over."""

    @reaching_redis()
    def __init__(self, bus: Bus, camera: str, worker: str) -> None:
        self._bus, self._camera, self._worker = bus, camera, worker
        waiting, tries, serial, state = bus.eval(
            _LOAD, 2, keys.checkpoint(camera), keys.frames(camera), keys.STATE_LIFE
        )
        self.state: bytes | None = state
        self.waiting: int = waiting  # entries that follow the checkpoint
        self.tries: int = tries  # how often the first of them has been started on, this time included
        self._serial, self._next_serial = serial or "", secrets.token_hex(8)
        self._script = bus.register_script(_COMMIT)

    @reaching_redis()
    def commit(self, state: bytes, position: bytes, output: Sequence[bytes], tracks: Collection[str]) -> bool:
        """Save the state, drop the entries up to `position` and send the output: all, or (False) nothing.

        After an error, repeat it unchanged; it then takes effect once.
        """
        camera = self._camera
        own_keys = (keys.checkpoint(camera), keys.frames(camera))
        serials = (self._serial, self._next_serial)
        bulk = [memoryview(data) for data in (state, *output)]  # the client sends these without a copy
        accepted = self._script(
            [keys.OWNERS, *own_keys, keys.FACES, keys.drained(camera), keys.tracking(camera)],
            [self._worker, camera, keys.STATE_LIFE, *serials, position, " ".join(tracks), *bulk],
        )
        if accepted:
            self._serial, self._next_serial = self._next_serial, secrets.token_hex(8)
        return bool(accepted)

    @reaching_redis()
    def release(self) -> None:
        self._bus.eval(_RELEASE, 1, keys.OWNERS, self._camera, self._worker)

    @reaching_redis()
    def is_captured(self) -> bool:
        return bool(self._bus.exists(keys.capturer(self._camera)))
