"""What the processes tell each other about cameras: states, previews and zones."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis
from portico.packing import pack, unpack
from portico.vision.tracking.watch import Watch

Status = Literal["starting", "up", "down", "ended"]  # only a file ends
Part = Literal["camera", "capture", "redis", "alignment", "recognition", "database", "pipeline"]
Zone = tuple[tuple[float, float], ...]

PREVIEW_LIFE = 5  # seconds that one look keeps a preview going
STALL_SECONDS = 3  # about one walk; a camera whose pipeline stands still for so long is not watched
SHED_SECONDS = 8  # that heavy shedding counts for, which bridges one turn of an overloaded camera

CAPTURE_GONE = "its capture worker is not running"
STOPPED = "Portico or its capture worker was stopped"
ALIGNMENT_STALLED = "alignment has stalled, or is not running"


class Problem(Struct, frozen=True):
    """Why a camera is not watched."""

    part: Part
    reason: str
    lasted: float = STALL_SECONDS  # seconds so far


class CameraState(Struct, frozen=True, kw_only=True):
    camera: str
    source: Literal["live", "file"]
    status: Status
    since: float
    heard_at: float  # the last sign of life from its capture worker
    reason: str = ""
    width: int | None = None
    height: int | None = None
    fps: float | None = None
    watch: Watch = Watch()  # as its settings have it, whatever zone is stored
    paced: bool = True  # False for a file that is read as fast as alignment takes it
    lasted: float = 0  # seconds from `since` to `heard_at`, by a clock that nobody sets
    last_fault: str = ""  # why it was last down
    problem: Problem | None = None  # what keeps its frames from alignment, though it is up
    advice: tuple[str, ...] = ()  # what reading the source has shown about its settings


class PreviewTrack(Struct, frozen=True):
    id: str
    box: tuple[float, float, float, float]  # x, y, width and height, in shares of the picture
    person_id: str | None = None


class Preview(Struct, frozen=True):
    at: float
    jpeg: bytes
    tracks: tuple[PreviewTrack, ...]


@reaching_redis()
def camera_states(bus: Bus) -> list[CameraState]:
    """By name. A camera whose capture worker fell silent is down since then."""
    states: list[CameraState] = [
        unpack(data, CameraState) for _, data in sorted(bus.hgetall(keys.STATES).items())
    ]
    capturers = bus.mget([keys.capturer(state.camera) for state in states])
    return [
        state
        if capturer or state.status in ("down", "ended")
        else replace(state, status="down", since=state.heard_at, reason=CAPTURE_GONE)
        for state, capturer in zip(states, capturers, strict=True)
    ]


@reaching_redis()
def drop_state(bus: Bus, camera: str) -> None:
    bus.hdel(keys.STATES, camera)
    bus.hdel(keys.BEATS, keys.capture_of(camera), keys.shed_by_alignment(camera))


@reaching_redis()
def watch_preview(bus: Bus, camera: str) -> Preview | None:
    """The latest preview. Asking is what keeps them coming, so the first answer is None."""
    bus.set(keys.watched(camera), 1, ex=PREVIEW_LIFE)
    if (data := bus.get(keys.preview(camera))) is None:
        return None
    preview: Preview = unpack(data, Preview)
    people = [bus.hget(keys.passage(track.id), "person") for track in preview.tracks]
    tracks = (
        replace(track, person_id=person.decode()) if person else track
        for track, person in zip(preview.tracks, people, strict=True)
    )
    return replace(preview, tracks=tuple(tracks))


@reaching_redis()
def publish_preview(bus: Bus, camera: str, preview: Preview) -> None:
    bus.set(keys.preview(camera), pack(preview), ex=PREVIEW_LIFE)


@reaching_redis()
def mirror_zones(bus: Bus, zones: Mapping[str, Zone]) -> None:
    """Copy all the stored zones to where capture, which has no database, finds them."""
    bus.set(keys.ZONES, pack(zones), ex=keys.STATE_LIFE)
