"""Erasing a person everywhere: in SQL, then in Redis. Workers and MQTT follow from the same commit."""

from dataclasses import replace

from portico.bus.connection import connect, private_socket
from portico.errors import SettingsError, UnavailableError
from portico.relay import relay
from portico.settings import Settings
from portico.store import Store
from portico.store.erasure import Receipt


def forget(store: Store, settings: Settings, person_id: str, *, by: str) -> Receipt:
    receipt = store.erase(person_id, by=by)
    later = []
    if settings.redis or private_socket(settings.home):
        try:
            with connect(settings) as bus:
                relay(store, bus)
        except (UnavailableError, SettingsError) as error:
            later.append(f"their events in Redis, until a recognition worker reaches it ({error})")
    if settings.mqtt:
        later.append("retained MQTT messages, until the gateway next reaches the broker")
    return replace(receipt, beyond_reach=(*receipt.beyond_reach, *later))
