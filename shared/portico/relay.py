"""Copying the outbox to Redis, erasures included. Any process may do it, at any time."""

from portico.bus.connection import Bus
from portico.bus.events import MAX_EVENTS, clear_events, last_relayed, publish
from portico.bus.evidence import forget_open_passages
from portico.store import Store
from portico.store.events import CursorExpiredError

_BATCH = 200


def relay(store: Store, bus: Bus) -> None:
    while True:
        relayed = last_relayed(bus)
        try:
            events = store.events.after(relayed or recent_cursor(store), _BATCH)
        except CursorExpiredError:  # the stream is a copy of another database
            clear_events(bus)
            continue
        for event in events:
            if event.type == "person.erased":
                forget_open_passages(bus, event.data["person_id"])
        dated = [(event.stored_at.timestamp(), event.data) for event in events]
        publish(bus, dated, up_to=events[-1].seq if events else relayed)
        if len(events) < _BATCH:
            return


def recent_cursor(store: Store) -> int:
    """Where to begin with no cursor: a little way back, since the latest events may have been missed."""
    return max(store.events.floor(), store.events.head() - MAX_EVENTS)
