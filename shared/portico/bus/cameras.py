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
Zone = tuple[tuple[float, float], ...]

PREVIEW_LIFE = 5  # seconds that one look keeps a preview going
CAPTURE_GONE = "its capture worker is not running"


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


@reaching_redis()
def pending_reports(bus: Bus) -> dict[bytes, CameraState]:
    """Live cameras' changes of state that are still to be stored, oldest first."""
    entries = bus.xrange(keys.REPORTS, count=100)
    return {entry: unpack(fields[b"state"], CameraState) for entry, fields in entries}


@reaching_redis()
def drop_report(bus: Bus, entry: bytes) -> None:
    bus.xdel(keys.REPORTS, entry)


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
