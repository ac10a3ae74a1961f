"""Publishes events to MQTT, and keeps the broker's retained messages in step with the database."""

import time
from datetime import timedelta
from ssl import SSLContext

from msgspec.json import encode

from portico.gateway.integrations.broker import BrokerConnection
from portico.gateway.integrations.topics import Topics
from portico.settings.mqtt import Mqtt
from portico.store import Store
from portico.store.events import Event, EventType
from portico.store.history import Search
from portico.store.values import iso, now
from portico.watching.status import Status

CAMERA_CHECK = 2  # seconds between looks for new cameras
REVIEWS_AT_ONCE = 20  # retained messages to check between two events, so that thousands delay none


class MqttReceiver:
    name = "mqtt"
    types: tuple[EventType, ...] = ()

    def __init__(self, settings: Mqtt, tls: SSLContext | None, store: Store) -> None:
        self.fresh_for, self.recordings = settings.fresh_for, settings.recordings
        self._settings = settings
        self._store = store
        self._tls = tls
        self._topics = Topics(settings)
        self._session: _Session | None = None

    def tend(self) -> None:
        if not self._session:
            # Gateways share one client id, so a successor's "online" always follows its forerunner's will.
            connection = BrokerConnection(
                self._settings, self._tls, f"portico-{self._topics.site}", self._topics.status
            )
            self._session = _Session(connection, self._topics, self._store, self._settings)
        self._session.tend()

    def announce(self, status: Status) -> None:
        """For a thread of its own: the one that sends events waits whenever the database does."""
        if session := self._session:
            session.announce(status)

    def send(self, event: Event, lifetime: float | None) -> None:
        assert self._session
        self._session.send(event, lifetime)

    def close(self) -> None:
        if self._session:
            self._session.connection.close()
        self._session = None


class _Session:
    """What is retained comes from the database as it is now, so repeating an event does no harm."""

    def __init__(self, connection: BrokerConnection, topics: Topics, store: Store, settings: Mqtt) -> None:
        self.connection = connection
        self._topics = topics
        self._store = store
        self._home_assistant = settings.home_assistant
        self._source = None if settings.recordings else "live"
        self._once_live: set[str] = set()
        self._retained: dict[str, bytes] = {}  # what the broker is known to hold
        self._check_cameras_at = 0.0
        # The broker may hold people whose erasure it never heard of, or has forgotten by restoring a backup.
        connection.subscribe(topics.last_seen("+"))
        connection.subscribe(topics.person_config("+"))

    def tend(self) -> None:
        self.connection.check()
        self._retain(self._topics.status, b"online")
        if time.monotonic() >= self._check_cameras_at:
            self._check_cameras_at = time.monotonic() + CAMERA_CHECK
            cameras = self._store.cameras.states()
            self._once_live = {camera.camera for camera in cameras if camera.state != "unknown"}
            if self._home_assistant:
                self._discover(self._topics.watching_discovery())
                for camera in cameras:
                    self._discover(self._topics.camera_discovery(camera.camera))
        for _ in range(min(self.connection.received.qsize(), REVIEWS_AT_ONCE)):
            if (message := self.connection.received.get()).retain:
                self._retained.setdefault(message.topic, bytes(message.payload))
                self._update_person(self._topics.person_in(message.topic))

    def send(self, event: Event, lifetime: float | None) -> None:
        person_id = event.data["person_id"]
        if event.type.startswith("person."):
            topic = self._topics.person_events(person_id)
        else:
            topic = self._topics.camera_events(event.data["camera"])
        # Home Assistant's event entities read `event_type`.
        self.connection.publish(topic, encode({**event.data, "event_type": event.type}), lifetime=lifetime)
        if event.type != "identified":
            for affected in filter(None, [person_id, event.data.get("previous_person_id")]):
                self._update_person(affected)

    def announce(self, status: Status) -> None:
        self._retain(self._topics.watching, encode(status))
        for camera, watched in (dict.fromkeys(self._once_live, False) | status.cameras).items():
            self._retain(self._topics.camera_state(camera), b"up" if watched else b"down")

    def _discover(self, configs: dict[str, dict[str, object]]) -> None:
        for topic, config in configs.items():
            self._retain(topic, encode(config))

    def _update_person(self, person_id: str) -> None:
        """A person has a last-seen message and a sensor for as long as their last passage is kept."""
        seen_topic, config_topic = self._topics.last_seen(person_id), self._topics.person_config(person_id)
        seen, config, lifetime = b"", b"", None
        for last in self._store.history.page(Search(person_id=person_id, source=self._source), limit=1).items:
            seen = encode(
                {"id": last.id, "camera": last.camera, "direction": last.direction, "at": iso(last.ended_at)}
            )
            age = max(now() - last.ended_at, timedelta())
            lifetime = (timedelta(days=self._store.retention.passage_days) - age).total_seconds()
            if self._home_assistant and last.person:
                config = encode(self._topics.person_discovery(person_id, last.person))
        if self._home_assistant or config_topic in self._retained:
            if seen != self._retained.get(seen_topic):
                self._retained.pop(config_topic, None)  # sent again, for its new lifetime
            self._retain(config_topic, config, lifetime)
        self._retain(seen_topic, seen, lifetime)

    def _retain(self, topic: str, payload: bytes, lifetime: float | None = None) -> None:
        """An empty payload clears the topic."""
        if self._retained.get(topic) != payload:
            self.connection.publish(topic, payload, retain=True, lifetime=lifetime)
            self._retained[topic] = payload
