"""All that is kept in SQL, on SQLite or PostgreSQL."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Self

from portico.settings import Settings
from portico.settings.retention import Retention
from portico.store.audit import Audit
from portico.store.baselines import CameraBaselines
from portico.store.cameras import Cameras
from portico.store.database import Database
from portico.store.engines import database_url
from portico.store.erasure import Receipt, erase
from portico.store.events import Events
from portico.store.export import export
from portico.store.gallery import StoredGallery
from portico.store.history import History
from portico.store.ledger import FILE_NAME, LedgerFile
from portico.store.passages import Passages
from portico.store.people import People
from portico.store.photos import Photos
from portico.store.retention import Housekeeping
from portico.store.tokens import Tokens


class Store:
    """Safe to share among threads. Any call raises UnavailableError if the database is locked, full or away.

    Wherever a method takes `by`, that is the id of whoever acts, and the method writes the audit log.
    """

    def __init__(self, database: Database, retention: Retention, home: Path) -> None:
        self.database = database
        self.retention = retention
        self.ledger_file = LedgerFile(database, home / FILE_NAME)
        self.people = People(database)
        self.photos = Photos(database)
        self.gallery = StoredGallery(database)
        self.everybody = StoredGallery(database, everybody=True)
        self.baselines = CameraBaselines(database)
        self.passages = Passages(database, retention)
        self.history = History(database)
        self.events = Events(database)
        self.cameras = Cameras(database)
        self.tokens = Tokens(database, self.ledger_file)
        self.audit = Audit(database)
        self._housekeeping = Housekeeping(database, retention, self.ledger_file)

    def check(self) -> None:
        """Connect now, and migrate if need be."""
        self.events.head()

    def transaction(self) -> AbstractContextManager[object]:
        """This thread's calls commit together or not at all. Other writers wait, so keep it short."""
        return self.database.writing()

    def expire(self) -> None:
        """Also finishes what an erasure had to leave, and brings this host's ledger up to date."""
        self._housekeeping.run()

    def erase(self, person_id: str, *, by: str) -> Receipt:
        return erase(self.database, self.ledger_file, person_id, by)

    def export(self, person_id: str, file: IO[bytes], *, by: str) -> None:
        export(self.database, person_id, file, by)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(settings: Settings) -> Store:
    """Connects on first use, so that a worker may start before its database."""
    return Store(Database(database_url(settings)), settings.retention, settings.home)
