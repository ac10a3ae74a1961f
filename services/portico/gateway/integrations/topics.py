"""Every MQTT topic, and what Home Assistant is told about them."""

import hashlib
import re
from importlib.metadata import version

from portico.settings.mqtt import Mqtt


def camera_id(name: str) -> str:
    """The name itself where both MQTT and Home Assistant allow it in a topic, and otherwise a hash of it."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else hashlib.sha256(name.encode()).hexdigest()[:12]


class Topics:
    """`camera` is a camera's name. For a person's id, `+` gives the filter that matches everybody."""

    def __init__(self, settings: Mqtt) -> None:
        self._prefix = settings.prefix
        self._discovery_prefix = settings.discovery_prefix
        self._origin = {"name": "Portico", "sw_version": version("portico")}
        self.site = settings.prefix.replace("/", "_")
        self.status = f"{settings.prefix}/status"
        self.watching = f"{settings.prefix}/watching"

    def camera_events(self, camera: str) -> str:
        return f"{self._prefix}/cameras/{camera_id(camera)}/events"

    def camera_state(self, camera: str) -> str:
        return f"{self._prefix}/cameras/{camera_id(camera)}/state"

    def person_events(self, person_id: str) -> str:
        return f"{self._prefix}/people/{person_id}/events"

    def last_seen(self, person_id: str) -> str:
        return f"{self._prefix}/people/{person_id}/last_seen"

    def person_config(self, person_id: str) -> str:
        return self._config("sensor", person_id)

    @staticmethod
    def person_in(topic: str) -> str:
        """The id in a `last_seen` or `person_config` topic."""
        return topic.split("/")[-2]

    def person_discovery(self, person_id: str, name: str) -> dict[str, object]:
        return {
            **self._entity(f"person_{person_id}", f"{name} last seen", "people", "Portico"),
            "device_class": "timestamp",
            "state_topic": self.last_seen(person_id),
            "value_template": "{{ value_json.at }}",
            "json_attributes_topic": self.last_seen(person_id),
        }

    def watching_discovery(self) -> dict[str, dict[str, object]]:
        """Its topic has no node id, so that no camera's name can clash with it."""
        return {
            f"{self._discovery_prefix}/binary_sensor/{self.site}_watching/config": {
                **self._entity("watching", "Watching", "people", "Portico"),
                "device_class": "running",
                "state_topic": self.watching,
                "value_template": "{{ 'ON' if value_json.watching else 'OFF' }}",
                "json_attributes_topic": self.watching,
            }
        }

    def camera_discovery(self, camera: str) -> dict[str, dict[str, object]]:
        """The two entities of a camera, by their config topics."""
        device = f"camera_{camera_id(camera)}"
        return {
            self._config("event", camera_id(camera)): {
                **self._entity(f"{device}_passage", "Passage", device, camera),
                "state_topic": self.camera_events(camera),
                "event_types": ["identified", "passage", "passage.updated"],
            },
            self._config("binary_sensor", camera_id(camera)): {
                **self._entity(f"{device}_state", "Connection", device, camera),
                "device_class": "connectivity",
                "state_topic": self.camera_state(camera),
                "payload_on": "up",
                "payload_off": "down",
            },
        }

    def _config(self, component: str, object_id: str) -> str:
        return f"{self._discovery_prefix}/{component}/{self.site}/{object_id}/config"

    def _entity(self, entity_id: str, name: str, device_id: str, device_name: str) -> dict[str, object]:
        return {
            "unique_id": f"{self.site}_{entity_id}",
            "name": name,
            "availability_topic": self.status,
            "device": {"identifiers": [f"{self.site}_{device_id}"], "name": device_name},
            "origin": self._origin,
        }
