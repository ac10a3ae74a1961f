"""Logging: one line a record, on standard error, with times in UTC."""

import io
import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from typing import Any, TextIO

from portico.text import printable

_WRITE_SECONDS, _MOST_UNWRITTEN = 1, 1000


class _OneLine(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class _ToStderr(logging.StreamHandler[TextIO]):
    """To whatever is standard error at the time."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


class _NeverBlocking(io.TextIOBase):
    """A write waits a moment for its reader, and then no more until that has caught up."""

    def __init__(self, stream: TextIO) -> None:
        self._file, self._encoding = stream.fileno(), stream.encoding
        self._unwritten: queue.Queue[tuple[bytes, threading.Event]] = queue.Queue(_MOST_UNWRITTEN)
        self._stuck = False
        threading.Thread(target=self._pass_on, name="stderr", daemon=True).start()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._encoding

    def fileno(self) -> int:
        return self._file

    def isatty(self) -> bool:
        return os.isatty(self._file)

    def write(self, text: str) -> int:
        written = threading.Event()
        with suppress(queue.Full):
            self._unwritten.put_nowait((text.encode(self._encoding, "backslashreplace"), written))
        if not self._stuck:
            self._stuck = not written.wait(_WRITE_SECONDS)
        return len(text)

    def _pass_on(self) -> None:
        while True:
            data, written = self._unwritten.get()
            with suppress(OSError):  # there is nowhere left to say so
                while data:
                    data = data[os.write(self._file, data) :]
            self._stuck = self._stuck and not self._unwritten.empty()
            written.set()


@contextmanager
def never_blocking_stderr() -> Iterator[None]:
    """A log that nobody reads must not stop the work. Lines are dropped once a thousand wait."""
    stream: Any = _NeverBlocking(sys.stderr)
    with redirect_stderr(stream):
        yield


def log_to_stderr() -> None:
    """`PORTICO_LOG_LEVEL` sets Portico's own level. Libraries stay at warnings, since they log URLs."""
    handler = _ToStderr()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    level = os.environ.get("PORTICO_LOG_LEVEL", "").upper()
    logging.getLogger("portico").setLevel(logging.getLevelNamesMapping().get(level, logging.INFO))
