"""The engine and the gallery, for the few routes that look at faces."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from portico.engines import load_engine
from portico.enrolment.gallery import LiveGallery
from portico.settings import Settings
from portico.store import Store


class Faces:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._live: LiveGallery | None = None
        self._lock = Lock()  # neither is thread-safe, and one decoded photo at a time bounds the memory

    @contextmanager
    def gallery(self) -> Iterator[LiveGallery]:
        """Loaded on first use. Nothing is downloaded, which would keep a request waiting."""
        with self._lock:
            if self._live is None:
                engine = load_engine(self._settings, download=False)
                self._live = LiveGallery(self._store, engine, self._settings)
            yield self._live

    def refresh(self) -> None:
        """So that an erased person's templates leave memory even if no photo comes."""
        if self._live is not None:
            with self.gallery() as live:
                live.refresh()
