"""One `portico run` to a live camera and a home folder, or every passage would be stored and sent twice."""

import fcntl
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from portico.errors import ConflictError


@contextmanager
def holding_cameras(home: Path, cameras: Sequence[str]) -> Iterator[None]:
    """Each name locks one byte of an empty file. The system lets go of it however the process ends."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = os.open(home / "cameras.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        for camera in cameras:
            place = int.from_bytes(hashlib.sha256(camera.encode()).digest()[:7])
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
            except (BlockingIOError, PermissionError):  # POSIX allows either
                raise ConflictError(
                    f"another `portico run` with the home folder {home} is already watching {camera}: "
                    "stop it first, or name this camera differently if it is another one"
                ) from None
        yield
    finally:
        os.close(file)
