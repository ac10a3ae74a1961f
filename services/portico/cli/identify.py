"""`portico identify`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from portico.cli import output
from portico.engines import load_engine
from portico.engines.threads import map_on_cores
from portico.enrolment import identification
from portico.enrolment.folders import photos_in
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.photos import read_photo
from portico.enrolment.portrait import photo_evidence
from portico.errors import InputError
from portico.settings import load_settings
from portico.store import open_store
from portico.store.audit import local_user
from portico.vision.engine import Engine
from portico.vision.naming.evidence import Evidence

_COLUMNS = {
    "file": lambda record: record["file"],
    "person": lambda record: record["person"] or f"nobody ({record['reason'].replace('_', ' ')})",
    "nearest": lambda record: [one["person"] for one in record["candidates"][:1]],
    "score": lambda record: record.get("score"),
    "needed": lambda record: record.get("threshold"),
}


def identify(paths: Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_FOLDER...")]) -> None:
    """Recognise the main face of each photo, chosen by size and nearness to the centre."""
    settings = load_settings()
    if not (files := photos_in(paths)):
        raise InputError(f"{paths[0]} holds no photos")
    failures: list[str] = []
    with open_store(settings) as store:
        live = LiveGallery(store, load_engine(settings), settings)
        store.audit.record(local_user(), "photo.identified", detail=f"{len(files)} photos")
        output.show(output.progress(_records(files, live, failures), "Identifying", len(files)), _COLUMNS)
    for failure in failures:
        output.say(f"portico: {failure}")
    if failures:
        raise typer.Exit(1)


def _records(files: list[Path], live: LiveGallery, failures: list[str]) -> Iterator[output.Record]:
    for file, evidence in zip(files, map_on_cores(_describe, files, live.engine), strict=True):
        if isinstance(evidence, InputError):
            failures.append(f"{file} {evidence}")
            yield {"file": str(file), "person": None, "reason": "unreadable", "candidates": []}
            continue
        if not evidence:
            failures.append(f"{file} shows no face")
        yield {"file": str(file), **asdict(identification.identify(evidence, live))}


def _describe(engine: Engine, file: Path) -> list[Evidence] | InputError:
    try:
        return photo_evidence(read_photo(file), engine)
    except InputError as error:
        return error
