"""Capture's end of one camera's stream."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Lock, Thread
from typing import Any, Literal, Self

from msgspec.structs import replace

from portico.bus import keys
from portico.bus.cameras import STOPPED, CameraState, Status, Zone
from portico.bus.connection import Bus, incarnation, reaching_redis
from portico.bus.flow import Flow
from portico.bus.messages import End, Frame, FromCapture
from portico.errors import PorticoError, UnavailableError
from portico.metrics import Shedding, count_lost
from portico.packing import pack, unpack
from portico.settings.workers import Workers
from portico.vision.tracking.watch import Watch
from portico.worker import RETRY_SECONDS, Absence, patiently

BACKLOG_SECONDS = 15  # of a live camera: enough to bridge the death of its alignment worker
_FILE_WINDOW_BYTES, _FILE_WINDOW_ENTRIES = 16 << 20, 256  # how far a file runs ahead of alignment
_ZONE_PATIENCE = 10  # seconds that a file waits for the stored zones, which apply from its first frame

log = logging.getLogger(__name__)

# A hold that outlasts the longest lease was taken before the clock was set back.
_BEAT = """
local capturer, states, feeds, beats, frames, zones, epoch = unpack(KEYS)
local me, camera, beat, lease, frames_life, state_life, state = unpack(ARGV)
redis.call('EXPIRE', frames, frames_life)
if (redis.call('GET', capturer) or me) ~= me and redis.call('PTTL', capturer) <= 60000 then return false end
redis.call('SET', capturer, me, 'PX', lease)
local unknown, clock = redis.call('HSET', states, camera, state), redis.call('TIME')
redis.call('HSET', beats, beat, clock[1] * 1000 + math.floor(clock[2] / 1000))
redis.call('SADD', feeds, camera)
for _, key in ipairs{states, feeds, beats, epoch} do redis.call('EXPIRE', key, state_life) end
return {unknown, redis.call('GET', zones)}
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


@dataclass(frozen=True, slots=True)
class _Sent:
    at: float
    size: int
    is_frame: bool


class Feed:
    """Holds the camera's name for as long as it is entered, so that two sources never share a stream.

    A `paced` feed (a live camera, or a file played like one) never waits and never fails: it sheds.
    Any other waits for room and for Redis, and raises UnavailableError only once `stop` is set.
    """

    def __init__(
        self,
        bus: Bus,
        camera: str,
        *,
        source: Literal["live", "file"],
        paced: bool,
        watch: Watch,
        workers: Workers,
        stop: Event,
    ) -> None:
        self.wants_refresh = False  # a track is open or the preview is watched, as of the last `send`
        self.flow = Flow()
        self.lost_frames = False  # of a file, to Redis; it is known for certain after leaving
        self._incarnation: object = None
        self._bus, self._camera, self._paced, self._stop = bus, camera, paced, stop
        self._frames, self._capturer = keys.frames(camera), keys.capturer(camera)
        self._me = secrets.token_hex(8)
        self._lease, self._max_bytes = workers.lease_seconds, workers.camera_backlog_mb << 20
        now = time.time()
        self._state = CameraState(
            camera=camera, source=source, status="starting", since=now, heard_at=now, watch=watch, paced=paced
        )
        self._changed_at = time.monotonic()
        self._zones: dict[str, Zone] | None = None
        self._sent: deque[_Sent] = deque()  # what the stream still holds, oldest first
        self._holding = self._registered = False
        self._in_doubt = False  # the last entry may have arrived without its reply
        self._absence, self._beating, self._closed = Absence(), Lock(), Event()
        self._script = bus.register_script(_BEAT)
        self._heart = Thread(target=self._keep_beating, daemon=True)
        self._unread = Shedding(camera, "backlog", "no alignment worker takes them")
        self._unsent = Shedding(camera, "redis", "they cannot be sent to Redis")

    @property
    def zone(self) -> Zone:
        """The stored zone, or else that of the settings."""
        return (self._zones or {}).get(self._camera, self._state.watch.zone)

    def __enter__(self) -> Self:
        if self._paced:
            self._try_beat()
        else:
            patiently(self._beat, self._stop)
            self._await_zones()
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._heart.join()
        if self._state.source == "file":
            self.report("ended")
            self._check_incarnation()
        else:
            self.report("down", STOPPED)
        if self._holding:
            with suppress(UnavailableError), reaching_redis():
                self._bus.eval(_RELEASE, 1, self._capturer, self._me)

    def report(self, status: Status, reason: str = "", *, lasted: float = 0, **picture: Any) -> None:
        """Make the camera's state known. `picture` takes `width`, `height`, `fps` and `advice`.

        `lasted` is for a status that began some seconds before it could be told.
        """
        with self._beating:
            before = self._state
            self._state = replace(before, status=status, reason=reason, **picture)
            if status != before.status:
                self._state = replace(self._state, since=time.time() - lasted, last_fault=before.reason)
                self._changed_at = time.monotonic() - lasted
                self.flow.restart()
        if (status, reason) != (before.status, before.reason) and self._holding:
            self._try_beat()

    def send(self, message: FromCapture) -> None:
        """The End of a file that is not paced returns once alignment has taken all of it."""
        payload = pack(message)
        sent = _Sent(time.monotonic(), len(payload), isinstance(message, Frame))
        if self._paced:
            self._send_or_shed(payload, sent)
            return
        patiently(lambda: self._send_once(payload, sent), self._stop)
        full = sum(held.size for held in self._sent) >= min(_FILE_WINDOW_BYTES, self._max_bytes)
        if full or len(self._sent) >= _FILE_WINDOW_ENTRIES or isinstance(message, End):
            patiently(self._drain, self._stop)

    def _send_or_shed(self, payload: bytes, sent: _Sent) -> None:
        if self._holding:
            try:
                # The mark lets alignment count the frames that it sheds, without reading them.
                mark = {} if sent.is_frame else {"pictureless": b""}
                self._add({**mark, "live": memoryview(payload)}, sent)
            except UnavailableError as error:
                self._absence.note(error)
                self._holding = False  # until the next beat, so that decoding waits for no time-out
            else:
                self._absence.end()
                return
        self.flow.note_refused()
        self._unsent.count(sent.is_frame)
        self.lost_frames = self._state.source == "file"

    def _check_incarnation(self) -> None:
        try:
            self.lost_frames |= self._incarnation not in (None, incarnation(self._bus))
        except UnavailableError:
            self.lost_frames = True

    @reaching_redis()
    def _send_once(self, payload: bytes, sent: _Sent) -> None:
        if self._in_doubt or not self._holding:
            self._beat()
            if [{b"file": payload}] == [fields for _, fields in self._bus.xrevrange(self._frames, count=1)]:
                self._in_doubt = False
                return
        self._in_doubt = True
        self._add({"file": memoryview(payload)}, sent)
        self._in_doubt = False

    @reaching_redis()
    def _add(self, fields: Mapping[str, bytes | memoryview], sent: _Sent) -> None:
        """A memoryview goes to the socket as it is, where bytes would be copied several times."""
        keep = self._entries_to_keep(sent) if self._paced else None
        commands = self._bus.pipeline(transaction=False)
        if keep is not None:
            commands.xtrim(self._frames, maxlen=keep, approximate=False)
        commands.xadd(self._frames, fields).expire(self._frames, keys.FRAMES_LIFE)
        commands.xlen(self._frames).exists(keys.tracking(self._camera), keys.watched(self._camera))
        *trimmed, _, _, length, wanted = commands.execute()
        self.wants_refresh = bool(wanted)
        with self._beating:
            self._sent.append(sent)
            gone = [self._sent.popleft() for _ in range(len(self._sent) - length)]
            self.flow.note_sent((self._sent or [sent])[0].at)
        if trimmed and trimmed[0]:
            self._unread.count(sum(entry.is_frame for entry in gone[-trimmed[0] :]))

    def _entries_to_keep(self, new: _Sent) -> int | None:
        """How many of the newest entries are within the bounds of age and bytes; None if all are."""
        size = new.size
        with self._beating:
            for count, sent in enumerate(reversed(self._sent)):
                size += sent.size
                if size > self._max_bytes or new.at - sent.at > BACKLOG_SECONDS:
                    return count
        return None

    @reaching_redis()
    def _drain(self) -> None:
        self._bus.xadd(self._frames, {"flush": ""})  # asks for a checkpoint, which empties the stream
        waited = 0
        while self._bus.xlen(self._frames) and not self._stop.is_set():
            waited += self._bus.blpop([keys.drained(self._camera)], RETRY_SECONDS) is None
            if waited == 10 / RETRY_SECONDS:
                log.info("%s waits for `portico align` and `portico recognize` to catch up", self._camera)
        self._beat()  # which notices if the stream is empty because Redis is
        with self._beating:
            self._sent.clear()

    def _await_zones(self) -> None:
        deadline = time.monotonic() + _ZONE_PATIENCE
        while self._zones is None and not self._stop.wait(RETRY_SECONDS / 5):
            if time.monotonic() > deadline:
                log.warning("no recognition worker runs, so %s starts with its settings' zone", self._camera)
                return
            patiently(self._beat, self._stop)

    def _keep_beating(self) -> None:
        while not self._closed.wait(min(self._lease / 4, 1)):
            self._try_beat()

    def _try_beat(self) -> None:
        try:
            self._beat()
        except PorticoError as error:
            self._holding = False
            if self._paced:  # a file says so itself, when it has to wait
                self._absence.note(error)

    @reaching_redis()
    def _beat(self) -> None:
        with self._beating:
            if self._state.source == "file" and self._incarnation is None:
                self._incarnation = incarnation(self._bus)
            lasted, problem = time.monotonic() - self._changed_at, self.flow.problem()
            state = replace(self._state, heard_at=time.time(), lasted=lasted, problem=problem)
            names = (self._me, self._camera, keys.capture_of(self._camera))
            reply = self._script(
                [self._capturer, keys.STATES, keys.FEEDS, keys.BEATS, self._frames, keys.ZONES, keys.EPOCH],
                [*names, int(self._lease * 1000), keys.FRAMES_LIFE, keys.STATE_LIFE, pack(state)],
            )
            self._holding = reply is not None
            if reply is None:
                raise UnavailableError(f"another capture worker has a camera named {self._camera}")
            unknown, zones = reply
            if unknown and self._registered:
                count_lost("frames", sum(sent.is_frame for sent in self._sent), "Redis came back empty")
                self._sent.clear()
            self._registered = True
            if zones is not None:
                self._zones = unpack(zones, dict[str, Zone])
