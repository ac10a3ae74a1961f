"""Whose photos a folder holds."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from portico.enrolment.photos import find_photos, is_clutter, is_photo
from portico.errors import InputError
from portico.store.values import normalised

log = logging.getLogger(__name__)

_UNREAD_PICTURES = (".pdf", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw")


def people_in(*paths: Path) -> dict[str, list[Path]]:
    """A subfolder is one person, with photos at any depth. A photo outside them is named after its person."""
    people: dict[str, list[Path]] = defaultdict(list)
    for entry in (entry for path in paths for entry in _entries(path)):
        if not entry.is_dir():
            people[normalised(entry.stem)].append(entry)
        elif photos := find_photos(entry):
            people[normalised(entry.name)] += photos
        else:
            log.warning("%s holds no photos", entry)
    return dict(people)


def _entries(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    entries = sorted(entry for entry in path.iterdir() if not is_clutter(entry.name))
    for entry in entries:
        if entry.suffix.lower() in _UNREAD_PICTURES:
            log.warning("%s is left out; if it is somebody's photo, save it as JPEG", entry)
    return [entry for entry in entries if is_photo(entry) or entry.is_dir()]


def photos_in(paths: Iterable[Path]) -> list[Path]:
    """A file that is named counts as a photo, whatever it is called."""
    return [photo for path in paths for photo in (find_photos(path) if path.is_dir() else [path])]
