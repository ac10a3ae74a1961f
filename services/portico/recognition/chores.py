"""What else passes between Redis and the database. Each chore is harmless if several workers do it."""

import time

from portico.bus.cameras import camera_states, drop_state, mirror_zones
from portico.bus.connection import Bus
from portico.bus.events import last_relayed
from portico.bus.keys import STATE_LIFE
from portico.relay import relay
from portico.store import Store


class Courier:
    """Takes events and zones to Redis, and clears away what has had its time."""

    def __init__(self, store: Store, bus: Bus) -> None:
        self._store, self._bus = store, bus

    def make_round(self) -> None:
        mirror_zones(self._bus, self._store.cameras.zones())
        if last_relayed(self._bus) != self._store.events.head():
            relay(self._store, self._bus)

    def expire(self) -> None:
        self._store.expire()
        relay(self._store, self._bus)  # which drops the stream's old events
        for state in camera_states(self._bus):
            if state.source == "file" and time.time() - state.heard_at > STATE_LIFE:
                drop_state(self._bus, state.camera)  # a live camera is missed until it is retired
