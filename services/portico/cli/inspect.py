"""`portico inspect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import typer

from portico.alignment.stage import shot_of
from portico.bus.messages import Frame
from portico.capture.clips import read_clip
from portico.cli import output
from portico.cli.sheet import Sheet
from portico.engines import load_engine
from portico.settings import load_settings
from portico.vision.engine import Engine
from portico.vision.tracking.rules import Rules
from portico.vision.tracking.shot import Shot
from portico.vision.tracking.track import Track
from portico.vision.tracking.tracker import Tracker

_COLUMNS = 8


def inspect(
    clip: Annotated[Path, typer.Argument(help="A video file, or a folder of frames.")],
    into: Annotated[Path, typer.Option("--output", help="The folder for the pictures.")] = Path("tracks"),
) -> None:
    """Write a picture of each track: its frames, anchor matches, aligned faces and mosaic."""
    engine = load_engine(load_settings())
    tracks = sorted(_tracks(clip, engine), key=lambda track: track.first.index)
    if not tracks:
        output.say(f"Nobody was found in {clip}")
        return
    into.mkdir(parents=True, exist_ok=True)
    for number, sheet in _sheets(clip, tracks, engine):
        file, sights = into / f"{clip.resolve().stem}-{number + 1:03}.png", tracks[number].sights
        file.touch(0o600)  # it shows faces
        file.write_bytes(cv2.imencode(".png", sheet.picture())[1].tobytes())
        aligned = sum(sight.aligned for sight in sights)
        record = {"file": str(file), "frames": len(sights), "aligned": aligned}
        output.emit(record, f"{file}: {aligned} of {len(sights)} frames aligned")


def _shots(clip: Path, task: str) -> Iterator[Shot]:
    messages = output.progress(read_clip(clip, every_frame=True), task)
    return (shot_of(message) for message in messages if isinstance(message, Frame))


def _tracks(clip: Path, engine: Engine) -> list[Track]:
    tracker = Tracker(engine, rules=Rules(every_frame=True, detail=True))
    closed = [
        report.track for shot in _shots(clip, "Aligning") for report in tracker.update(shot) if report.closed
    ]
    return closed + [report.track for report in tracker.finish() if report.closed]


def _sheets(clip: Path, tracks: list[Track], engine: Engine) -> Iterator[tuple[int, Sheet]]:
    """Reads the clip again, so that no frame need be held while its track is open."""
    wanted: dict[int, list[tuple[int, int]]] = {}
    for number, track in enumerate(tracks):
        last = len(track.sights) - 1
        for row in {round(last * column / (_COLUMNS - 1)) for column in range(_COLUMNS)}:
            wanted.setdefault(track.sights[row].index, []).append((number, row))
    sheets: dict[int, Sheet] = {}
    for shot in _shots(clip, "Drawing"):
        for number, row in wanted.get(shot.index, []):
            sheets.setdefault(number, Sheet(engine.finder)).add(
                shot.planes.picture(), tracks[number].sights[row]
            )
            if row == len(tracks[number].sights) - 1:
                yield number, sheets.pop(number)
