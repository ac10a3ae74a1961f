from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from redis import ResponseError

from portico.alignment.advice.flaws import FOR_CLEAR_FACES, advise
from portico.bus.connection import Bus, check_redis, connect, reaching_redis
from portico.capture.sources import Source, parse_sources
from portico.cli import output
from portico.cli.capture import Sources
from portico.cli.supervisor.private_redis import find_server
from portico.cli.survey import look_at
from portico.engines import load_engine
from portico.errors import PorticoError
from portico.settings import Settings, load_settings
from portico.store import Store, open_store
from portico.store.engines import database_url, describe
from portico.vision.engine import Engine

Finding = dict[str, Any]


def doctor(
    sources: Sources = None,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="How long to watch each camera.")] = 15,
) -> None:
    """Check Redis, the database, the models and each camera. Walk past the camera while it runs."""
    settings = load_settings()
    has_cameras = sources or any(camera.source for camera in settings.cameras.values())
    cameras = parse_sources(sources or [], settings.cameras) if has_cameras else []
    passed = [_check(name, partial(look, settings)) for name, look in _SERVICES.items()]
    engine = load_engine(settings, download=False) if cameras and passed[-1] else None
    for source in cameras:
        if source.live:
            output.say(f"Watching {source.name} for {seconds:g} s: walk past it now.")
        look = partial(_camera, source, engine, seconds, settings.home)
        passed.append(_check(f"camera {source.name}", look))
    if not cameras:
        output.say("No camera is set. To check one: portico doctor rtsp://user:password@host/path")
    if not all(passed):
        raise typer.Exit(1)


def _check(name: str, look: Callable[[], Finding]) -> bool:
    try:
        finding = look()
        status = "advice" if finding.get("advice") else "ok"
    except (PorticoError, OSError) as error:
        finding, status = {"detail": str(error)}, "failed"
    output.emit({"check": name, "status": status, **finding}, f"{status:7} {name}: {finding['detail']}")
    for advice in finding.get("advice", ()) if output.for_terminal() else ():
        print(f"{'':7} - {advice}")
    return status != "failed"


def _redis(settings: Settings) -> Finding:
    if settings.redis is None:
        return {"detail": f"`portico run` starts its own, with {find_server()}"}
    with connect(settings) as bus:
        return {"detail": check_redis(bus), "advice": list(_redis_advice(bus))}


def _redis_advice(bus: Bus) -> Iterator[str]:
    with reaching_redis():
        state, snapshots = bus.info(), ""
        with suppress(ResponseError):  # hosted servers forbid CONFIG
            snapshots = bus.config_get("save").get("save")
    if state.get("aof_enabled") or snapshots:
        yield 'Redis writes to disk, so frames would be kept there: set save "" and appendonly no.'
    if state.get("maxmemory_policy", "noeviction") != "noeviction":
        yield "Redis may evict whole streams: set maxmemory-policy noeviction."


def _database(settings: Settings) -> Finding:
    with open_store(settings) as store:
        people = store.people.count()
        advice = [] if people else ["Nobody can be named yet: run `portico enroll FOLDER`."]
        advice += _history_advice(store)
    return {"detail": f"{describe(database_url(settings))}, with {people} enrolled", "advice": advice}


def _history_advice(store: Store) -> Iterator[str]:
    """A look by day says nothing of the night, which the stored passages do."""
    for state in store.cameras.states():
        if (latest := store.cameras.statistics(state.camera)).often_poor:
            yield (
                f"Camera {state.camera} gave too poor a view in {latest.poor_quality} of its latest "
                f"{latest.passages} passages: {FOR_CLEAR_FACES}."
            )


def _models(settings: Settings) -> Finding:
    engine = load_engine(settings, download=False)
    _, describer = engine.finder, engine.describer  # both load here
    return {"detail": f"the {engine.name} engine, model {describer.model_hash[:12]}"}


_SERVICES = {"redis": _redis, "database": _database, "models": _models}


def _camera(source: Source, engine: Engine | None, seconds: float, home: Path) -> Finding:
    look = look_at(source, engine, seconds, home)
    seen = look.seen
    advice = [*look.of_source, *advise(seen, source.camera.min_face).values()]
    if engine and not (seen.walks or seen.straightening or seen.untracked_width):
        advice.append("No face was seen: walk past while this runs, and check the rotation and the zone.")
    faces = f"; faces seen: {len(seen.walks)}, about {seen.face_width} px wide" if seen.walks else ""
    return {
        "detail": f"{look.width}×{look.height} at {seen.fps:g} frames a second{faces}",
        "width": look.width,
        "height": look.height,
        "fps": seen.fps,
        "faces": len(seen.walks) if engine else None,
        "poor_faces": seen.poor_faces if engine else None,
        "face_width": seen.face_width,
        "advice": advice,
    }
