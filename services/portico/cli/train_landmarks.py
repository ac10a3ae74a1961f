"""`portico train --landmarks`."""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from portico import samples
from portico.cli import output
from portico.engines import model_files
from portico.engines.yunet import YuNet
from portico.enrolment.folders import photos_in
from portico.enrolment.photos import read_photo
from portico.errors import InputError
from portico.settings import load_settings
from portico.training.landmarks.examples import Examples
from portico.training.landmarks.photos import LabelledPhoto, label
from portico.vision.face import as_grey
from portico.vision.finding.landmarks import LandmarkNetwork
from portico.vision.geometry import Points


def train_landmarks(folders: list[Path], steps: int) -> Callable[[Path], None]:
    """Returns what saves the trained network."""
    from portico.training.landmarks import network

    examples = Examples(labelled_photos(folders, YuNet(model_files(load_settings()).detector)), seed=0)
    with output.progress_bar("Training", steps) as advance:
        return partial(
            network.export, network.train(LandmarkNetwork.FILE, examples, steps, lambda _: advance(1))
        )


def labelled_photos(folders: list[Path], detector: YuNet) -> list[LabelledPhoto]:
    eyes = {
        file: pair
        for folder in folders
        for table in folder.rglob("eyes.csv")
        for file, pair in _eyes(table).items()
    }
    labelled = []
    for file in output.progress(photos_in(folders), "Labelling"):
        try:
            labelled.append(
                label(as_grey(read_photo(file, shrink=file not in eyes)), detector, eyes.get(file))
            )
        except InputError as error:
            output.say(f"Left out: {file} {error}")
    labelled += [label(photo, detector) for photos in samples.photos() for photo in photos]
    return [photo for photo in labelled if photo]


def _eyes(table: Path) -> dict[Path, Points]:
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    try:
        return {
            table.parent / row["file"]: np.array(
                [complex(float(row[f"eye{eye}_x"]), float(row[f"eye{eye}_y"])) for eye in (0, 1)]
            )
            for row in rows
        }
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{table}, line {rows.line_num}: expected file,eye0_x,eye0_y,eye1_x,eye1_y"
        ) from error
