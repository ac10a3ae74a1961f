"""Restoring a backup, without undoing the erasures and revocations that came after it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from sqlalchemy import Connection, exc, func, select

from portico.errors import ConflictError, InputError, UnavailableError
from portico.store import backup, erasure, schema, tombstones
from portico.store.audit import Audit
from portico.store.database import Database, counter, put
from portico.store.events import HEAD
from portico.store.ledger import Ledger, LedgerEntry, enter
from portico.store.scrubbing import scrub_if_owed
from portico.store.tables import audit, counters, people, tokens
from portico.store.tokens import revoke_family
from portico.store.values import now

# Nobody knows the last `seq` of a database that is lost, so it is overestimated.
EVENTS_A_SECOND = 100  # since the backup; a million passages a month make one
SPARE_EVENTS = 1_000_000  # for a burst, such as a staff list, and for the minute by which a ledger lags


@dataclass(frozen=True, slots=True)
class Restored:
    counts: dict[str, int]
    has_ledger: bool  # whether one was found that this backup's site wrote
    erased: int  # people in the backup who had been erased since
    revoked: int  # tokens, likewise


def restore(database: Database, file: Path, ledger_files: Sequence[Path], by: str) -> Restored:
    """All of it or nothing, and never over people or passages.

    The tables are made anew as the backup has them, filled, and then migrated. So an older backup
    is neither changed nor copied to a third place.
    """
    ledgers = [_read_ledger(ledger_file) for ledger_file in ledger_files]
    with backup.opened(file) as (source, revision):
        create, upgrade = schema.load_upgrade(revision), schema.load_upgrade()
        with database.writing() as target:
            if any(backup.count(target).values()):
                raise ConflictError(
                    f"the database {database.name} holds people or passages: restore into a new one"
                )
            ledgers.append(Ledger.of(target))
            schema.drop(target)
            create(target)
            backup.copy(source, target)
            upgrade(target)
            restored = _catch_up(database, target, ledgers, by)
    with suppress(UnavailableError):  # it stays owed
        scrub_if_owed(database)
    return restored


def _read_ledger(file: Path) -> Ledger:
    try:
        with backup.read_only(file) as connection:
            return Ledger.of(connection)
    except exc.DBAPIError:
        raise InputError(f"{file} is damaged, or is no ledger; nothing was restored") from None


def _catch_up(database: Database, target: Connection, ledgers: list[Ledger], by: str) -> Restored:
    as_backed_up = Ledger.of(target)
    _skip_used_seqs(target, max(ledger.counters.get(HEAD, 0) for ledger in ledgers))
    Audit(database).record(by, "database.restored")
    later = [entry for ledger in ledgers for entry in ledger.missing_from(as_backed_up)]
    erased = sum(_erase(database, target, entry, by) for entry in later if entry.action == "person.erased")
    revoked = sum(_revoke(database, target, entry, by) for entry in later if entry.action == "token.revoked")
    for person_id in {entry.subject for entry in as_backed_up.entries if entry.action == "person.erased"}:
        erasure.finish(database, person_id)  # the backup may have been taken in the middle of it
    # Signing out and spending a link are in no ledger.
    signed_in = (tokens.c.kind != "token") & tokens.c.revoked_at.is_(None)
    target.execute(tokens.update().where(signed_in), {"revoked_at": now()})
    has_ledger = any(ledger.sites & as_backed_up.sites for ledger in ledgers)
    return Restored(backup.count(target), has_ledger, erased, revoked)


def _skip_used_seqs(target: Connection, highest_seen: int) -> None:
    backed_up_at = target.scalar(select(func.max(audit.c.at))) or now()  # a backup is audited first
    seconds = max((now() - backed_up_at) // timedelta(seconds=1), 0)
    estimate = counter(target, HEAD) + EVENTS_A_SECOND * seconds
    put(target, counters, name=HEAD, value=max(estimate, highest_seen) + SPARE_EVENTS)


def _erase(database: Database, target: Connection, entry: LedgerEntry, by: str) -> bool:
    """A hold does not stop it: the person could only be erased once that had been released."""
    if is_back := bool(target.scalar(select(people.c.id).where(people.c.id == entry.subject))):
        erasure.begin(database, entry.subject, by)
        erasure.finish(database, entry.subject)
    tombstones.add(target, entry.tombstones)
    enter(target, entry)
    return is_back


def _revoke(database: Database, target: Connection, entry: LedgerEntry, by: str) -> bool:
    if is_back := revoke_family(target, entry.subject):
        Audit(database).record(by, "token.revoked", entry.subject)
    enter(target, entry)
    return is_back
