"""Sends the outbox's events to MQTT and to webhooks."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from portico.gateway.integrations.broker import tls_context
from portico.gateway.integrations.mqtt import MqttReceiver
from portico.gateway.integrations.relay import Receiver, Relay
from portico.gateway.integrations.webhooks import WebhookReceiver
from portico.settings import Settings
from portico.store import Store

PARTING = 3  # seconds to wait for deliveries in flight; one that is cut short is repeated by the next gateway


@contextmanager
def delivering(settings: Settings, store: Store) -> Iterator[None]:
    """Each receiver has a thread and a cursor of its own, so none holds up another."""
    receivers: list[Receiver] = [
        WebhookReceiver(name, webhook) for name, webhook in settings.webhooks.items()
    ]
    if settings.mqtt:
        tls = tls_context(settings.mqtt, settings.config.parent if settings.config else Path())
        receivers.append(MqttReceiver(settings.mqtt, tls, store))
    stop = threading.Event()
    threads = [
        threading.Thread(target=Relay(receiver, store).run, args=[stop], name=receiver.name, daemon=True)
        for receiver in receivers
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        deadline = time.monotonic() + PARTING
        for thread in threads:
            thread.join(deadline - time.monotonic())
