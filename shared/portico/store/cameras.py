"""What is known of each camera: its state, its outages, its zone and the faces that it sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, literal, null, or_, select

from portico.errors import InputError
from portico.settings.cameras import ENOUGH_PASSAGES, POOR_SHARE
from portico.store.audit import Audit
from portico.store.clock import LARGE_JUMP
from portico.store.database import Database, put
from portico.store.paging import PAGE, Page, read_page
from portico.store.tables import MILLISECOND, cameras, outages, passages
from portico.store.values import now

Zone = tuple[tuple[float, float], ...]  # a polygon in shares of width and height; empty is everywhere
Report = Literal["up", "down", "ended"]  # watched, not watched, and retired

SILENCE = timedelta(seconds=10)  # several missed reports
NOT_RUNNING = "Portico was not running"
RECENT_PASSAGES = 1000
MAX_CORNERS = 100


@dataclass(frozen=True, slots=True)
class StoredState:
    camera: str
    state: Report | Literal["unknown"] = "unknown"  # if it has only passages or a zone, as a file does
    reason: str = ""
    seen_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Outage:
    camera: str
    started_at: datetime
    ended_at: datetime | None
    reason: str


@dataclass(frozen=True, slots=True)
class Statistics:
    """Of a camera's latest passages."""

    passages: int
    unnamed: int
    face_widths: list[float]  # in the source's pixels, rising
    poor_quality: int  # as first decided, since a correction makes the picture no better
    often_poor: bool  # so many that the camera or its light needs attention


class Cameras:
    def __init__(self, database: Database) -> None:
        self._database = database

    def report(self, camera: str, state: Report, at: datetime, reason: str = "") -> None:
        """The last report stands, whatever its time. Another reason begins another outage."""
        ongoing = (outages.c.camera == camera) & outages.c.ended_at.is_(None)
        with self._database.writing() as connection:
            _cut_postdated_end(connection, camera, at)
            outage = connection.execute(outages.select().where(ongoing)).first()
            if not (outage and state == "down" and reason == outage.reason and at >= outage.started_at):
                if outage:
                    connection.execute(
                        outages.update().where(ongoing), {"ended_at": max(at, outage.started_at)}
                    )
                if state == "down":
                    put(connection, outages, camera=camera, started_at=at, ended_at=None, reason=reason)
            put(connection, cameras, name=camera, state=state, seen_at=at, reason=reason)

    def reports(self) -> dict[str, StoredState]:
        """Each camera's last report, however old."""
        with self._database.reading() as connection:
            rows = connection.execute(cameras.select().order_by(cameras.c.name)).all()
        return {
            row.name: StoredState(row.name, row.state or "unknown", row.reason or "", row.seen_at)
            for row in rows
        }

    def states(self) -> list[StoredState]:
        """A camera is up only for as long as that keeps being reported."""
        return [
            replace(last, state="down", reason=NOT_RUNNING)
            if last.state == "up" and last.seen_at and abs(now() - last.seen_at) > SILENCE
            else last
            for last in self.reports().values()
        ]

    def outages(
        self,
        *,
        camera: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        cursor: str | None = None,
        limit: int = PAGE,
    ) -> Page[Outage]:
        """Those that overlap the time between, newest first. A silence that still lasts is among them."""
        silent = select(cameras.c.name, cameras.c.seen_at, null(), literal(NOT_RUNNING)).where(
            cameras.c.state == "up", cameras.c.seen_at < now() - SILENCE
        )
        outage = outages.select().union_all(silent).subquery().c
        query = select(*outage)
        if camera:
            query = query.where(outage.camera == camera)
        if since:
            query = query.where(or_(outage.ended_at.is_(None), outage.ended_at > since))
        if until:
            query = query.where(outage.started_at < until)
        key = [outage.started_at, outage.camera]
        with self._database.reading() as connection:
            return read_page(connection, query, lambda row: Outage(*row), key=key, cursor=cursor, limit=limit)

    def zones(self) -> dict[str, Zone]:
        """The zones that were drawn. Other cameras have the zone that the settings give them."""
        query = select(cameras.c.name, cameras.c.zone).where(cameras.c.zone.is_not(None))
        with self._database.reading() as connection:
            return {camera: tuple((x, y) for x, y in zone) for camera, zone in connection.execute(query)}

    def set_zone(self, camera: str, zone: Sequence[tuple[float, float]] | None, *, by: str) -> None:
        """None goes back to the zone in the settings."""
        if zone and not (3 <= len(zone) <= MAX_CORNERS and all(0 <= x <= 1 and 0 <= y <= 1 for x, y in zone)):
            raise InputError(f"a zone has 3 to {MAX_CORNERS} corners, each with x and y from 0 to 1")
        with self._database.writing() as connection:
            put(connection, cameras, name=camera, zone=None if zone is None else list(zone))
            Audit(self._database).record(by, "zone.changed", camera)

    def statistics(self, camera: str) -> Statistics:
        query = select(passages.c.face_width, passages.c.person_id, passages.c.decided_reason)
        latest = query.where(passages.c.camera == camera).order_by(passages.c.started_at.desc())
        with self._database.reading() as connection:
            rows = connection.execute(latest.limit(RECENT_PASSAGES)).all()
        unnamed = sum(row.person_id is None for row in rows)
        poor = sum(row.decided_reason == "poor_quality" for row in rows)
        often_poor = len(rows) >= ENOUGH_PASSAGES and poor > POOR_SHARE * len(rows)
        return Statistics(len(rows), unnamed, sorted(row.face_width for row in rows), poor, often_poor)


def _cut_postdated_end(connection: Connection, camera: str, at: datetime) -> None:
    """An outage that ended while the clock was far ahead would cover all the time to come."""
    seen_at = connection.scalar(select(cameras.c.seen_at).where(cameras.c.name == camera))
    if seen_at and (seen_at - at) / MILLISECOND > LARGE_JUMP:
        spanning = (outages.c.camera == camera) & (outages.c.started_at <= at) & (outages.c.ended_at > at)
        connection.execute(outages.update().where(spanning), {"ended_at": at})
