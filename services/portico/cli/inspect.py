"""`portico inspect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import typer

from portico.alignment.stage import view_of
from portico.bus.messages import Frame
from portico.capture.clips import read_clip
from portico.cli import output
from portico.cli.sheet import ContactSheet
from portico.engines import load_engine
from portico.settings import load_settings
from portico.vision.engine import Engine
from portico.vision.parts import worth
from portico.vision.tracking.track import Report, Track
from portico.vision.tracking.tracker import Tracker, TrackerState
from portico.vision.tracking.watch import Watch
from portico.vision.view import View

_COLUMNS = 8


def inspect(
    clip: Annotated[Path, typer.Argument(help="A video file, or a folder of frames.")],
    into: Annotated[Path, typer.Option("--output", help="The folder for the pictures.")] = Path("tracks"),
) -> None:
    """Write a picture of each track: its frames, anchor matches, aligned faces and the fused face."""
    engine = load_engine(load_settings())
    tracks, best = _tracks(clip, engine)
    if not tracks:
        output.say(f"Nobody was found in {clip}")
        return
    into.mkdir(parents=True, exist_ok=True)
    for number, sheet in _sheets(clip, tracks, engine):
        file, observations = into / f"{clip.resolve().stem}-{number + 1:03}.png", tracks[number].observations
        file.touch(0o600)  # it shows faces
        file.write_bytes(cv2.imencode(".png", sheet.picture(best.get(tracks[number].id)))[1].tobytes())
        aligned = sum(seen.aligned for seen in observations)
        record = {"file": str(file), "frames": len(observations), "aligned": aligned}
        output.emit(record, f"{file}: {aligned} of {len(observations)} frames aligned")


def _views(clip: Path, task: str) -> Iterator[View]:
    messages = output.progress(read_clip(clip, every_frame=True), task)
    return (view_of(message) for message in messages if isinstance(message, Frame))


def _tracks(clip: Path, engine: Engine) -> tuple[list[Track], dict[str, Report]]:
    """In order of appearance; and by its id, the report with each one's best face."""
    tracker = Tracker(engine, TrackerState(watch=Watch(every_frame=True, detail=True)))

    def reports() -> Iterator[Report]:
        for view in _views(clip, "Aligning"):
            yield from tracker.update(view)
        yield from tracker.finish()

    tracks, best = [], dict[str, Report]()
    for report in reports():
        if report.closed:
            tracks.append(report.track)
        else:
            rivals = best.get(report.track.id, report), report
            best[report.track.id] = max(rivals, key=lambda each: worth(each.faces[0]))
    return sorted(tracks, key=lambda track: track.first.index), best


def _sheets(clip: Path, tracks: list[Track], engine: Engine) -> Iterator[tuple[int, ContactSheet]]:
    """Reads the clip again, so that no frame need be held while its track is open."""
    wanted: dict[int, list[tuple[int, int]]] = {}
    for number, track in enumerate(tracks):
        last = len(track.observations) - 1
        for row in {round(last * column / (_COLUMNS - 1)) for column in range(_COLUMNS)}:
            wanted.setdefault(track.observations[row].index, []).append((number, row))
    sheets: dict[int, ContactSheet] = {}
    for view in _views(clip, "Drawing"):
        for number, row in wanted.get(view.index, []):
            sheets.setdefault(number, ContactSheet(engine.finder)).add(
                view.cut(view.box, 1).picture(), tracks[number].observations[row]
            )
            if row == len(tracks[number].observations) - 1:
                yield number, sheets.pop(number)
