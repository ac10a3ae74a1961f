"""The event stream."""

from typing import Annotated

from fastapi import Header, Query
from fastapi.responses import StreamingResponse

from portico.gateway.access import Caller
from portico.gateway.context import Strict, TheCaller, TheGateway
from portico.gateway.guard import guarded, require
from portico.store import Store

router = guarded("events", "events")


class EventStream(StreamingResponse):
    """FastAPI's own class answers 200 before the route runs, too early to refuse a cursor."""

    media_type = "text/event-stream"


class Resuming(Strict):
    after: int | None = None


@router.get("/events", response_class=EventStream)
def follow_events(
    gateway: TheGateway,
    caller: TheCaller,
    query: Annotated[Resuming, Query()],
    last_event_id: Annotated[int | None, Header()] = None,
) -> EventStream:
    """Server-sent events from now on, or after the `seq` in `Last-Event-ID` or else in `after`.

    A cursor whose following events have expired gets 410.
    """
    cursor = query.after if last_event_id is None else last_event_id
    if cursor is not None:
        _check_cursor(gateway.store, caller, cursor)
    head = gateway.store.events.head()
    stream = gateway.streams.follow(caller, head if cursor is None else cursor, head)
    return EventStream(stream, headers={"X-Accel-Buffering": "no"})  # or nginx holds events back


def _check_cursor(store: Store, caller: Caller, cursor: int) -> None:
    """To replay what happened before a token was made is to read the history."""
    following = store.events.after(cursor, limit=1)
    if following and caller.issued_at and following[0].stored_at < caller.issued_at:
        require(caller, ["history"], "to replay events from before it was made")
