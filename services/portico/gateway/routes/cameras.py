"""Cameras: their health, their zones and the faces that they see."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from portico.bus.advice import read_advice
from portico.bus.cameras import CameraState, camera_states
from portico.errors import NotFoundError, SettingsError, UnavailableError
from portico.gateway.context import Gateway, Strict, TheCaller, TheGateway
from portico.gateway.guard import guarded, needs
from portico.store.cameras import Statistics
from portico.watching.status import Status

router = guarded("cameras")


class CameraSummary(BaseModel):
    name: str
    state: Literal["starting", "up", "down", "ended", "unknown"] = "unknown"
    since: datetime | None = None
    reason: str = ""
    problem: str = Field(default="", description="Why it is not watched, as `status` gives it.")
    advice: list[str] = Field(default=[], description="How it could be placed or set better.")
    source: Literal["live", "file"] | None = None
    width: int | None = None
    height: int | None = None
    fps: float | None = None
    min_face: int | None = None
    default_zone: tuple[tuple[float, float], ...] = Field(default=(), description="The zone in its settings.")


class CameraList(BaseModel):
    items: list[CameraSummary]
    next: None = None
    notice: str | None = Field(description="Why the workers' own reports are missing, if they are.")


class Polygon(Strict):
    points: tuple[tuple[float, float], ...] = Field(
        description="Corners, in shares of the picture's width and height. None at all is everywhere."
    )


class Zone(Polygon):
    origin: Literal["drawn", "settings"]


@router.get("/status")
async def get_status(gateway: TheGateway) -> Status:
    """`watching` is false while any camera's walkers would be missed, or no camera runs."""
    return gateway.lookout.status()


@router.get("/cameras")
def list_cameras(gateway: TheGateway) -> CameraList:
    """All that the settings, the database or a capture worker knows of. The later of these knows best."""
    cameras = {
        name: CameraSummary(name=name, min_face=camera.min_face, default_zone=camera.zone)
        for name, camera in gateway.settings.cameras.items()
    }
    for stored in gateway.store.cameras.states():
        camera = cameras.setdefault(stored.camera, CameraSummary(name=stored.camera))
        camera.state, camera.reason = stored.state, stored.reason
    notice = None
    try:
        states = camera_states(gateway.bus)
        advice = read_advice(gateway.bus, [state.camera for state in states])
        cameras |= {camera.name: camera for camera in map(_reported, states, advice)}
    except (UnavailableError, SettingsError) as error:
        notice = str(error)
    status = gateway.lookout.status()
    for camera in cameras.values():
        camera.problem = status.reason_for(camera.name)
    return CameraList(items=[cameras[name] for name in sorted(cameras)], notice=notice)


@router.get("/cameras/{camera}/zone")
def get_zone(camera: str, gateway: TheGateway) -> Zone:
    if (drawn := gateway.store.cameras.zones().get(camera)) is not None:
        return Zone(points=drawn, origin="drawn")
    return Zone(points=_known(gateway, camera).default_zone, origin="settings")


@router.put("/cameras/{camera}/zone", dependencies=needs("admin"))
def draw_zone(camera: str, body: Polygon, gateway: TheGateway, caller: TheCaller) -> Zone:
    """Running workers take it up within seconds."""
    gateway.store.cameras.set_zone(_known(gateway, camera).name, body.points, by=caller.actor)
    return get_zone(camera, gateway)


@router.delete("/cameras/{camera}/zone", dependencies=needs("admin"))
def reset_zone(camera: str, gateway: TheGateway, caller: TheCaller) -> Zone:
    """Go back to the zone in the settings."""
    gateway.store.cameras.set_zone(_known(gateway, camera).name, None, by=caller.actor)
    return get_zone(camera, gateway)


@router.get("/cameras/{camera}/statistics", dependencies=needs("history"))
def camera_statistics(camera: str, gateway: TheGateway) -> Statistics:
    return gateway.store.cameras.statistics(_known(gateway, camera).name)


def _known(gateway: Gateway, name: str) -> CameraSummary:
    for camera in list_cameras(gateway).items:
        if camera.name == name:
            return camera
    raise NotFoundError(f"no camera is named {name!r}")


def _reported(state: CameraState, of_alignment: list[str]) -> CameraSummary:
    return CameraSummary(
        name=state.camera,
        state=state.status,
        since=datetime.fromtimestamp(state.since, UTC),
        reason=state.reason,
        advice=[*state.advice, *of_alignment],
        source=state.source,
        width=state.width,
        height=state.height,
        fps=state.fps,
        min_face=state.watch.min_face,
        default_zone=state.watch.zone,
    )
