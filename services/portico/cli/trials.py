"""Labelled photos and clips, put through the same stages as a camera's frames."""

from collections.abc import Iterator
from pathlib import Path

from portico.alignment.stage import AlignmentStage
from portico.bus.messages import TrackClosed, TrackMessage
from portico.capture.clips import read_clip
from portico.cli.rates import Trial
from portico.enrolment.photos import is_clutter, is_photo, read_photo
from portico.enrolment.portrait import photo_evidence
from portico.errors import InputError
from portico.recognition.stage import Findings, RecognitionStage
from portico.settings.cameras import Camera
from portico.vision.engine import Engine
from portico.vision.naming.baselines import Baseline, Baselines, taught
from portico.vision.naming.gallery import Gallery

_CLIP_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".wmv"}


def labelled_files(folder: Path) -> dict[Path, str]:
    """Each photo and clip, with the name of its subfolder or, outside any, its own."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    labels = {}
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if file.is_file() and (is_photo(file) or _is_clip(file)) and not any(map(is_clutter, parts)):
            labels[file] = parts[0] if len(parts) > 1 else file.stem
    if not labels:
        raise InputError(f"{folder} holds no photos or clips")
    return labels


def trials_of(
    file: Path, person_id: str | None, engine: Engine, gallery: Gallery, camera: Camera, baselines: Baselines
) -> list[Trial]:
    """One for a photo, and one for each passage of a clip."""
    if not _is_clip(file):
        try:
            return [Trial(person_id, gallery.decide(photo_evidence(read_photo(file), engine)))]
        except InputError as error:
            raise InputError(f"{file} {error}") from error
    trials = list(_passages(file, person_id, engine, gallery, camera, dict(baselines)))
    return trials or ([Trial(person_id, gallery.decide([]))] if person_id else [])  # unseen is missed too


def _passages(
    clip: Path,
    person_id: str | None,
    engine: Engine,
    gallery: Gallery,
    camera: Camera,
    baselines: dict[str, Baseline],
) -> Iterator[Trial]:
    """Like any recording, it learns in its own copy of the baselines."""
    alignment, recognition = AlignmentStage(engine), RecognitionStage(gallery, portraits=False)
    findings: dict[str, Findings] = {}
    for frame in read_clip(clip, camera):
        settled = [track for track, found in findings.items() if found.settled]
        for message in alignment.process(frame, settled):
            if isinstance(message, TrackMessage):
                before = findings.pop(message.track, Findings(baselines=dict(baselines)))
                outcome = recognition.process(before, message)
                baselines |= taught(baselines, outcome.lesson)
                if isinstance(message, TrackClosed) and outcome.decision:
                    yield Trial(person_id, outcome.decision, outcome.findings.identified)
                else:
                    findings[message.track] = outcome.findings


def _is_clip(file: Path) -> bool:
    return file.suffix.lower() in _CLIP_SUFFIXES
