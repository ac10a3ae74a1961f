"""Which cameras are watched: whether a walk before each would get through every stage."""

from dataclasses import dataclass

from portico.bus import keys
from portico.bus.cameras import (
    ALIGNMENT_STALLED,
    CAPTURE_GONE,
    SHED_SECONDS,
    STALL_SECONDS,
    STOPPED,
    CameraState,
    Problem,
)
from portico.bus.connection import Bus, entry_time, reaching_redis
from portico.packing import unpack

RECOGNITION_STALLED = "recognition has stalled, or is not running"

_LOOK = """
local states, beats, faces = unpack(KEYS)
local oldest = redis.call('XRANGE', faces, '-', '+', 'COUNT', 1)[1]
return {redis.call('TIME'), redis.call('HVALS', states), redis.call('HGETALL', beats),
    oldest and oldest[1] or false}
"""
_NOTE = """
local clock = redis.call('TIME')
redis.call('EXPIRE', KEYS[1], ARGV[2])
redis.call('HSET', KEYS[1], ARGV[1], clock[1] * 1000 + math.floor(clock[2] / 1000))
redis.call('EXPIRE', KEYS[1], ARGV[2])
"""


@dataclass(frozen=True, slots=True)
class Health:
    state: CameraState
    problem: Problem | None  # the first on the way from the camera to the database
    lasted: float  # seconds that the camera has had its status
    captured: bool  # its capture worker is running


@reaching_redis()
def note_shedding(bus: Bus, camera: str) -> None:
    """Alignment sheds so much of this camera that walks are missed."""
    bus.eval(_NOTE, 1, keys.BEATS, keys.shed_by_alignment(camera), keys.STATE_LIFE)


@reaching_redis()
def read_health(bus: Bus) -> dict[str, Health]:
    """Of each live camera, and of each file for as long as it is played like one."""
    clock, states, beats, oldest_face = bus.register_script(_LOOK)([keys.STATES, keys.BEATS, keys.FACES])
    now = int(clock[0]) + int(clock[1]) / 1e6
    # A beat in the future is from before the clock was set back, and as stale as an old one.
    ages = {
        name.decode(): abs(now - int(at) / 1000) for name, at in zip(beats[::2], beats[1::2], strict=True)
    }
    faces_age = now - entry_time(oldest_face) if oldest_face else 0
    found = {}
    for data in states:
        state: CameraState = unpack(data, CameraState)
        silence = ages.get(keys.capture_of(state.camera), STALL_SECONDS)
        captured = silence < STALL_SECONDS and state.status != "ended" and state.reason != STOPPED
        if state.source == "live" or (state.paced and captured):
            problem = _at_capture(state, silence) or _after_capture(state.camera, ages, faces_age)
            found[state.camera] = Health(state, problem, state.lasted + silence, captured)
    return found


def _at_capture(state: CameraState, silence: float) -> Problem | None:
    if state.reason == STOPPED:
        return Problem("capture", STOPPED, silence)
    if silence >= STALL_SECONDS:
        return Problem("capture", CAPTURE_GONE, silence)
    if state.status == "starting":
        return Problem("capture", "capture is connecting to the camera", state.lasted + silence)
    if state.status == "down":
        return Problem("camera", state.reason, state.lasted + silence)
    return state.problem


def _after_capture(camera: str, ages: dict[str, float], faces_age: float) -> Problem | None:
    if (silence := ages.get("alignment", STALL_SECONDS)) >= STALL_SECONDS:
        return Problem("alignment", ALIGNMENT_STALLED, silence)
    if (wait := max(ages.get("recognition", STALL_SECONDS), faces_age)) >= STALL_SECONDS:
        return Problem("recognition", RECOGNITION_STALLED, wait)
    if ages.get(keys.shed_by_alignment(camera), SHED_SECONDS) < SHED_SECONDS:
        return Problem("alignment", "alignment or recognition cannot keep up, and frames are shed")
    return None
