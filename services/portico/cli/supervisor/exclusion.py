"""One `portico run` to a live camera and a home folder, or every passage would be stored and sent twice."""

import fcntl
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from portico.capture.sources import Source
from portico.errors import ConflictError


@contextmanager
def holding_cameras(home: Path, cameras: Sequence[Source]) -> Iterator[None]:
    """A camera is known by its name and by its address, since a run may leave it unnamed."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = os.open(home / "cameras.lock", os.O_RDWR | os.O_CREAT, 0o600)
    other = f"another `portico run` with the home folder {home} is already watching"
    try:
        for camera in cameras:
            if not _lock(file, f"address {_without_login(camera)}"):
                raise ConflictError(f"{other} this stream of {camera.shown}: stop it first")
            if not _lock(file, camera.name):
                advice = "stop it first, or name this camera differently if it is another one"
                raise ConflictError(f"{other} {camera.name}: {advice}")
        yield
    finally:
        os.close(file)


def _without_login(camera: Source) -> str:
    """Two users of a camera see the same walks."""
    return re.sub(r"://[^/]*@", "://", camera.addresses[0], count=1)


def _lock(file: int, key: str) -> bool:
    """One byte of an empty file. The system lets go of it however the process ends."""
    place = int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:7])
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
    except (BlockingIOError, PermissionError):  # POSIX allows either
        return False
    return True
