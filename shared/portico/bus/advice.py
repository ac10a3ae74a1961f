"""What alignment advises for a camera. Capture's own advice is part of the camera's state."""

from collections.abc import Sequence

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis
from portico.packing import pack, unpack


@reaching_redis()
def publish_advice(bus: Bus, camera: str, advice: Sequence[str]) -> None:
    if advice:
        bus.set(keys.advice(camera), pack(advice), ex=keys.STATE_LIFE)
    else:
        bus.delete(keys.advice(camera))


@reaching_redis()
def read_advice(bus: Bus, cameras: Sequence[str]) -> list[list[str]]:
    """For each of the cameras."""
    return [unpack(data, list[str]) if data else [] for data in bus.mget(map(keys.advice, cameras))]
