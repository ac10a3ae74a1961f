"""The audit log: who did what to whom. It holds ids only, so it can outlive an erased person."""

import os
from dataclasses import dataclass
from datetime import datetime

from portico.store.database import Database, advance
from portico.store.paging import PAGE, Page, read_page
from portico.store.tables import audit
from portico.store.values import now


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: int
    at: datetime
    actor: str
    action: str
    subject: str  # the id of a person, passage or token, or a camera
    detail: str


def local_user() -> str:
    """The actor behind a command: a number, since a login name may be that of a person to be erased."""
    return f"uid:{os.getuid()}"


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, by: str, action: str, subject: str = "", detail: str = "") -> None:
        with self._database.writing() as connection:
            entry = {"at": now(), "actor": by, "action": action, "subject": subject, "detail": detail}
            connection.execute(audit.insert(), {"id": advance(connection, "audit"), **entry})

    def page(
        self, *, subject: str | None = None, cursor: str | None = None, limit: int = PAGE
    ) -> Page[AuditEntry]:
        """Newest first."""
        query = audit.select() if subject is None else audit.select().where(audit.c.subject == subject)
        with self._database.reading() as connection:
            return read_page(
                connection, query, lambda row: AuditEntry(*row), key=[audit.c.id], cursor=cursor, limit=limit
            )
