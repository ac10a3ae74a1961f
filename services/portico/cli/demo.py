"""`portico demo`."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from portico import samples
from portico.cli import output
from portico.cli.run import run
from portico.engines import load_engine, model_files
from portico.enrolment.applicants import Applicant, Offer
from portico.enrolment.enroller import Enroller
from portico.enrolment.folders import people_in
from portico.enrolment.gallery import LiveGallery
from portico.errors import ModelError, SettingsError
from portico.samples.clips import Walk, write_clip
from portico.settings import Settings, load_settings
from portico.store import open_store
from portico.store.audit import local_user

ENROLLED = (1, 4, 5, 6, 12, 17)
_ENROLMENT_PHOTOS = (0, 5)
WALKS = (
    Walk(6),
    Walk(4, passes="left"),
    Walk(9),
    Walk(5, cut="side"),
    Walk(1, cut="upper"),
    Walk(23, passes="left"),
    Walk(12, cut="lower", passes="left"),
    Walk(17),
)
_WALKING_PHOTOS = (1, 2, 3)  # a round with each keeps the dashboard busy for two minutes


def demo(
    write: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Only write the photos and the clip there.")
    ] = None,
) -> None:
    """Enrol sample people in a temporary home, and walk them and some strangers through the pipeline.

    On a terminal the clip is paced like a camera, and the dashboard stays until Ctrl-C.
    """
    output.say("Sample faces: the ORL database, AT&T Laboratories Cambridge.")
    if write:
        people, clip = _write_samples(write, _WALKING_PHOTOS)
        output.emit({"people": people, "clip": clip}, f"Wrote {people} and {clip}")
        return
    if not (shutil.which("redis-server") or shutil.which("valkey-server")):
        raise SettingsError("the demo starts a Redis of its own: put redis-server or valkey-server on PATH")
    watched = output.for_terminal()
    with tempfile.TemporaryDirectory(prefix="portico-demo-") as home:
        settings = _isolate(load_settings(), home)
        people, clip = _write_samples(Path(home), _WALKING_PHOTOS if watched else _WALKING_PHOTOS[:1])
        _enrol(people, settings)
        output.say(f"Walking in, as other photos show them: {', '.join(map(_walker, WALKS))}.")
        if watched:
            output.say("Open the dashboard's link below. Ctrl-C ends the demo.")
        run([f"door={clip}"], realtime=watched, listen="127.0.0.1:0" if watched else None)


def _isolate(usual: Settings, home: str) -> Settings:
    """Only the choice of models carries over: a real database, Redis or receiver must see nothing."""
    chosen = {
        "HOME": home,
        "CONFIG": os.devnull,
        "CACHE": usual.cache,
        "ENGINE": _choose_engine(usual),
        "MODELS": usual.models or "",
        "EXECUTION_PROVIDER": usual.execution_provider,
    }
    for name in [name for name in os.environ if name.upper().startswith("PORTICO_")]:
        if name not in (output.JSON_VARIABLE, "PORTICO_LOG_LEVEL"):
            del os.environ[name]
    os.environ.update({f"PORTICO_{name}": str(value) for name, value in chosen.items()})
    return load_settings()


def _choose_engine(settings: Settings) -> str:
    if not settings.model_fields_set & {"engine", "models"}:
        try:
            model_files(settings, download=False)
        except ModelError:
            output.say(
                "Engine: sift, since the neural models are not here; `portico models pull` fetches them."
            )
            return "sift"
    output.say(f"Engine: {settings.engine}.")
    return settings.engine


def _write_samples(folder: Path, walking_photos: tuple[int, ...]) -> tuple[Path, Path]:
    people = samples.write_photos(folder / "people", ENROLLED, _ENROLMENT_PHOTOS)
    walks = [replace(walk, photo=photo) for photo in walking_photos for walk in WALKS]
    return people, write_clip(folder / "door.mp4", walks)


def _enrol(folder: Path, settings: Settings) -> None:
    applicants = [Applicant(name, list(map(Offer.of, photos))) for name, photos in people_in(folder).items()]
    with open_store(settings) as store:
        enroller = Enroller(LiveGallery(store, load_engine(settings), settings, everybody=True), local_user())
        names = [enrolment.person.name for enrolment in enroller.enrol_all(applicants) if enrolment.person]
    output.say(f"Enrolled: {', '.join(names)}.")


def _walker(walk: Walk) -> str:
    who = samples.name(walk.person) if walk.person in ENROLLED else "a stranger"
    return f"{who} ({walk.cut} half only)" if walk.cut else who
