"""Whose photos a folder holds."""

import logging
import unicodedata
from pathlib import Path

from portico.enrolment.photos import find_photos, is_clutter

log = logging.getLogger(__name__)


def tidy(text: str) -> str:
    """One spelling for what looks the same: macOS decomposes accents, and people leave stray spaces."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def people_in(folder: Path) -> dict[str, list[Path]]:
    """A subfolder is one person, with photos at any depth. A photo outside them is named after its person."""
    people: dict[str, list[Path]] = {}
    for photo in find_photos(folder):
        first, *deeper = photo.relative_to(folder).parts
        people.setdefault(tidy(first if deeper else photo.stem), []).append(photo)
    for entry in folder.iterdir():
        if entry.is_dir() and not is_clutter(entry.name):
            if entry.is_symlink() and (photos := find_photos(entry)):
                people.setdefault(tidy(entry.name), []).extend(photos)
            if tidy(entry.name) not in people:
                log.warning("%s holds no photos", entry)
    return people
