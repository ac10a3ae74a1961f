from dataclasses import asdict
from typing import Annotated

import typer

from portico.bus.cameras import STALL_SECONDS, drop_state
from portico.bus.connection import Bus, connect
from portico.bus.health import read_health
from portico.cli import output
from portico.errors import ConflictError, NotFoundError, UnavailableError
from portico.settings import Settings, load_settings
from portico.store import Store, open_store
from portico.store.values import now
from portico.watching.lookout import Lookout
from portico.watching.status import Status
from portico.worker import in_background

_PATIENCE = 2 * STALL_SECONDS + 1  # seconds: time for Redis and then the database to prove stalled


def status(
    retire: Annotated[
        str | None,
        typer.Option(metavar="CAMERA", help="Stop expecting a camera that was removed or renamed."),
    ] = None,
) -> None:
    """Say whether every camera is watched. The exit status is 1 unless they all are."""
    settings = load_settings()
    with open_store(settings) as store, connect(settings) as bus:
        if retire is not None:
            _retire(retire, settings, store, bus)
            output.emit({"retired": retire}, f"{retire} is no longer expected.")
            return
        found = _look(Lookout(store, bus, settings.cameras))
    if output.for_terminal():
        for line in _sentences(found):
            output.emit({}, line)
    else:
        output.emit(asdict(found))
    if not found.watching:
        raise typer.Exit(1)


def _look(lookout: Lookout) -> Status:
    try:
        in_background(lookout.make_round).result(_PATIENCE)
    except UnavailableError as error:
        output.say(f"portico: {error}")
    except TimeoutError:
        pass  # the status says what is stuck
    return lookout.status()


def _sentences(found: Status) -> list[str]:
    watched = ", ".join(camera for camera, is_watched in found.cameras.items() if is_watched)
    return [f"Watching {watched}."] * bool(watched) + [
        f"Not watching {', '.join(cause.cameras) or 'any camera'}: {cause.reason}."
        for cause in found.problems
    ]


def _retire(camera: str, settings: Settings, store: Store, bus: Bus) -> None:
    if camera in settings.cameras and settings.cameras[camera].source:
        raise ConflictError(f"{camera} is in the settings: take it out of them first")
    try:
        health = read_health(bus).get(camera)
    except UnavailableError:
        if settings.redis:
            raise
        health = None  # no `portico run` is going, so only the database knows of the camera
    if health and health.captured:
        raise ConflictError(f"{camera} is still being captured: stop that first")
    if not health and camera not in store.cameras.reports():
        raise NotFoundError(f"no camera is named {camera!r}")
    if health:
        drop_state(bus, camera)
    store.cameras.report(camera, "ended", now())
