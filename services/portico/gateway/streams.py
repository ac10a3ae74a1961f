"""Server-sent events from the outbox.

One reader follows the outbox for all the streams that have caught up. A stream that is behind reads for
itself, at its client's pace. So nothing is queued, and a slow client delays nobody.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field

from prometheus_client import Gauge

from portico.errors import UnavailableError
from portico.gateway.access import Caller
from portico.store import Store
from portico.store.events import CursorExpiredError
from portico.worker import RETRY_SECONDS, Absence

POLL = 0.05  # seconds; SQL is asked, since it holds every event whether or not Redis is there
HEARTBEAT = 15  # seconds; proxies commonly drop a connection after 60 s of silence

OPEN_STREAMS = Gauge("portico_event_streams", "Clients that follow the event stream.")


@dataclass(frozen=True, slots=True)
class EventBatch:
    reached: int  # the cursor after it
    events: dict[int, bytes] = field(default_factory=dict)  # by seq, rising, ready to be sent
    ended: Collection[str] = ()  # tokens and sessions that no longer stand


class Streams:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._callers: list[Caller] = []
        self._reader: asyncio.Task[None] | None = None
        self._cursor = 0  # the reader's
        self._coming: asyncio.Future[EventBatch | None]  # the reader's next; None once it has stopped
        self._catching_up = asyncio.Lock()  # one at a time, or a crowd of them would starve the reader
        self._absence = Absence()
        self._closing = False

    def close(self) -> None:
        """End every stream. Any thread may call this."""
        self._closing = True

    async def follow(self, caller: Caller, cursor: int, head: int) -> AsyncIterator[bytes]:
        """The events after `cursor`, while it and the token stand. The next attempt is told which did not."""
        self._callers.append(caller)
        self._start_reader(head)
        try:
            with OPEN_STREAMS.track_inprogress():
                # With this id a client can resume even if it loses the stream before any event.
                yield f"retry: 1000\nid: {cursor}\n\n".encode()
                spoke_at = time.monotonic()
                while (batch := await self._after(cursor, caller)) and caller.stored_id not in batch.ended:
                    unseen = b"".join(event for seq, event in batch.events.items() if seq > cursor)
                    cursor = max(cursor, batch.reached)
                    if unseen or time.monotonic() - spoke_at > HEARTBEAT:
                        yield unseen or b": still here\n\n"
                        spoke_at = time.monotonic()
        finally:
            self._callers.remove(caller)

    async def _after(self, cursor: int, caller: Caller) -> EventBatch | None:
        if cursor < self._cursor:
            async with self._catching_up:
                return await self._read(cursor, [caller])
        return await asyncio.shield(self._coming)

    def _start_reader(self, head: int) -> None:
        if self._reader is None or self._reader.done():
            self._cursor, self._coming = head, asyncio.Future()
            self._reader = asyncio.create_task(self._read_for_all())

    async def _read_for_all(self) -> None:
        try:
            while self._callers and (batch := await self._read(self._cursor, self._callers)):
                self._coming.set_result(batch)
                self._cursor, self._coming = batch.reached, asyncio.Future()
                await asyncio.sleep(POLL)
        finally:
            self._coming.set_result(None)

    async def _read(self, cursor: int, callers: list[Caller]) -> EventBatch | None:
        """Waits a second at most for events. None if the cursor has expired, or the gateway is stopping."""
        try:
            for _ in range(round(1 / POLL)):
                if self._closing:
                    return None
                if (head := await asyncio.to_thread(self._store.events.head)) != cursor:
                    break
                await asyncio.sleep(POLL)
            stored_ids = {caller.stored_id for caller in callers if caller.stored_id}
            batch = await asyncio.to_thread(self._batch, cursor, head, stored_ids)
        except CursorExpiredError:
            return None
        except UnavailableError as error:
            self._absence.note(error)
            await asyncio.sleep(RETRY_SECONDS)
            return EventBatch(cursor)
        self._absence.end()
        return batch

    def _batch(self, cursor: int, head: int, stored_ids: set[str]) -> EventBatch:
        """Tokens are checked after the events are read, so none gets an event from after its revocation."""
        events = {
            event.seq: f"id: {event.seq}\ndata: {json.dumps(event.data)}\n\n".encode()
            for event in self._store.events.after(cursor)
        }
        return EventBatch(max(events, default=head), events, stored_ids - self._store.tokens.live(stored_ids))
