"""Writing a file of personal data so that, however the command ends, there is all of it or none."""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from portico.errors import ConflictError, InputError

PREFIX = "unfinished-portico-"
_HIDDEN_PREFIX = ".portico-"  # of the drafts that version 0.1.0 left behind
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@contextmanager
def new_private_file(file: Path) -> Iterator[Path]:
    """Yields a file to write, which becomes `file` once it is whole. Call it from the main thread."""
    if file.exists():
        raise ConflictError(f"{file} exists already")
    if not file.parent.is_dir():
        raise InputError(f"{file.parent} is not a folder")
    _remove_abandoned(file.parent)
    folder = Path(tempfile.mkdtemp(dir=file.parent, prefix=PREFIX)).absolute()
    with _removed_on_exit(folder), _removed_on_signal(folder), _locked(folder):
        draft = folder / "draft"
        draft.touch(mode=0o600)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written)
        draft.rename(file)


def _remove_abandoned(parent: Path) -> None:
    """What a power cut left. A draft that is being written is locked."""
    for draft in (*parent.glob(f"{PREFIX}*/draft"), *parent.glob(f"{_HIDDEN_PREFIX}*/draft")):
        with suppress(OSError), _locked(draft.parent):
            shutil.rmtree(draft.parent)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with (folder / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextmanager
def _removed_on_exit(folder: Path) -> Iterator[None]:
    """By a process that waits for this one's pipe to close, as it does even on SIGKILL."""
    command = ["/bin/sh", "-c", 'read -r _; exec /bin/rm -rf -- "$0"', str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield


@contextmanager
def _removed_on_signal(folder: Path) -> Iterator[None]:
    """A container or a service that is stopped ends that other process too."""

    def remove_and_end(number: int, _: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)  # a container's first process is not ended by that

    heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, remove_and_end) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
