"""The engine and the gallery, for the few routes that look at faces."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import TypeVar

from portico.engines import load_engine
from portico.enrolment.gallery import LiveGallery
from portico.settings import Settings
from portico.store import Store
from portico.vision.engine import Engine

T = TypeVar("T")
UPLOADS_AT_ONCE = 3  # photos are looked at one by one, so more would only wait in memory


class Faces:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._loaded: dict[bool, LiveGallery] = {}
        self._lock = Lock()  # neither is thread-safe, and one decoded photo at a time bounds the memory
        self._uploads = ThreadPoolExecutor(1, "uploads")
        self.upload_turns = asyncio.Semaphore(UPLOADS_AT_ONCE)

    @cached_property
    def _engine(self) -> Engine:
        """Nothing is downloaded, which would keep a request waiting."""
        return load_engine(self._settings, download=False)

    @contextmanager
    def gallery(self, *, everybody: bool = False) -> Iterator[LiveGallery]:
        """Loaded on first use."""
        with self._lock:
            if everybody not in self._loaded:
                self._loaded[everybody] = LiveGallery(
                    self._store, self._engine, self._settings, everybody=everybody
                )
            yield self._loaded[everybody]

    def look_at_upload(self, job: Callable[[LiveGallery], T], *, everybody: bool = False) -> T:
        """Always on one thread, since the C library keeps the memory that a thread frees for that thread."""

        def with_gallery() -> T:
            with self.gallery(everybody=everybody) as live:
                return job(live)

        return self._uploads.submit(with_gallery).result()

    def refresh(self) -> None:
        """So that an erased person's templates leave memory even if no photo comes."""
        with self._lock:
            for live in self._loaded.values():
                if live.gallery:  # looking over one person's photos must not load everybody
                    live.refresh()
