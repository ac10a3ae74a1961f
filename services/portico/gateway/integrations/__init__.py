"""Sends the outbox's events to MQTT and to webhooks."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from portico.gateway.integrations.broker import tls_context
from portico.gateway.integrations.mqtt import MqttReceiver
from portico.gateway.integrations.relay import Receiver, Relay
from portico.gateway.integrations.webhooks import WebhookReceiver
from portico.settings import Settings
from portico.store import Store
from portico.watching.status import Status
from portico.worker import repeating

PARTING = 3  # seconds to wait for deliveries in flight; one that is cut short is repeated by the next gateway
STATUS_CHECK = 0.25  # seconds


@contextmanager
def delivering(settings: Settings, store: Store, status: Callable[[], Status]) -> Iterator[None]:
    """Each receiver has a thread and a cursor of its own, so none holds up another."""
    receivers: list[Receiver] = [
        WebhookReceiver(name, webhook) for name, webhook in settings.webhooks.items()
    ]
    announcing: AbstractContextManager[None] = nullcontext()
    if settings.mqtt:
        tls = tls_context(settings.mqtt, settings.config.parent if settings.config else Path())
        receivers.append(mqtt := MqttReceiver(settings.mqtt, tls, store))
        announcing = repeating(lambda: mqtt.announce(status()), STATUS_CHECK, quiet=True)  # its relay logs
    stop = threading.Event()
    threads = [
        threading.Thread(target=Relay(receiver, store).run, args=[stop], name=receiver.name, daemon=True)
        for receiver in receivers
    ]
    for thread in threads:
        thread.start()
    try:
        with announcing:
            yield
    finally:
        stop.set()
        deadline = time.monotonic() + PARTING
        for thread in threads:
            thread.join(deadline - time.monotonic())
