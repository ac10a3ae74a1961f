"""One connection to an MQTT broker, on which each call waits for the broker's answer."""

import math
import socket
import ssl
import threading
from pathlib import Path
from queue import Empty, SimpleQueue

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from portico.errors import SettingsError, UnavailableError
from portico.gateway.integrations.relay import PATIENCE
from portico.outbound import accept_private_authorities
from portico.settings.mqtt import Mqtt

KEEPALIVE = 20  # seconds; the broker gives a silent client up after one and a half times this


def tls_context(settings: Mqtt, folder: Path) -> ssl.SSLContext | None:
    """A relative `ca_file` is in `folder`."""
    if settings.url.scheme != "mqtts":
        if settings.ca_file:
            raise SettingsError("mqtt.ca_file is set, but mqtt.url does not start with mqtts://")
        return None
    try:
        trust = ssl.create_default_context(cafile=settings.ca_file and folder / settings.ca_file.expanduser())
    except OSError as error:
        raise SettingsError(f"cannot use mqtt.ca_file {settings.ca_file}: {error.strerror}") from None
    return accept_private_authorities(trust)


class BrokerConnection:
    """It never reconnects: paho would then send old messages again, a stale `identified` among them."""

    def __init__(self, settings: Mqtt, tls: ssl.SSLContext | None, client_id: str, status_topic: str) -> None:
        self.received: SimpleQueue[MQTTMessage] = SimpleQueue()
        self._answers: SimpleQueue[ReasonCode] = SimpleQueue()
        self._asking, self._failure = threading.Lock(), ""  # one question at a time, until one fails
        received, answers = self.received, self._answers
        client = self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
        )
        client.on_connect = client.on_publish = client.on_disconnect = lambda *reply: answers.put(reply[3])
        client.on_message = lambda _client, _data, message: received.put(message)
        client.on_socket_open = _send_at_once
        client.will_set(status_topic, "offline", qos=1, retain=True)
        client.username_pw_set(
            settings.username, settings.password.get_secret_value() if settings.password else None
        )
        if tls:
            client.tls_set_context(tls)
        host, port = str(settings.url.host).strip("[]"), settings.url.port or (8883 if tls else 1883)
        try:
            client.connect(host, port, KEEPALIVE, clean_start=True)
            client.loop_start()
            self._await_answer()
        except (OSError, UnavailableError) as error:
            self.close()
            raise UnavailableError(f"cannot connect to {host}:{port}: {error}") from None

    def check(self) -> None:
        with self._asking:
            if self._failure or not self._answers.empty():  # unasked, that can only be a disconnection
                raise UnavailableError(self._failure or "the connection to the broker was lost")

    def publish(
        self, topic: str, payload: bytes, *, retain: bool = False, lifetime: float | None = None
    ) -> None:
        """After `lifetime` seconds the broker drops the message, also from an absent subscriber's queue."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if lifetime is not None:
            properties.MessageExpiryInterval = max(1, math.floor(lifetime))
        with self._asking:
            if self._failure:
                raise UnavailableError(self._failure)
            self._client.publish(topic, payload, qos=1, retain=retain, properties=properties)
            try:
                self._await_answer()
            except UnavailableError as error:
                self._failure = str(error)
                raise

    def subscribe(self, topic: str) -> None:
        """What the broker has retained there arrives in `received`; this client's own messages do not."""
        self._client.subscribe(topic, options=SubscribeOptions(qos=0, noLocal=True))

    def close(self) -> None:
        self._failure = "the connection to the broker was closed"
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        self._client.loop_stop()

    def _await_answer(self) -> None:
        try:
            answer = self._answers.get(timeout=PATIENCE)
        except Empty:
            raise UnavailableError(f"the broker gave no answer in {PATIENCE} s") from None
        if answer.packetType == PacketTypes.DISCONNECT:
            raise UnavailableError("the connection to the broker was lost")
        if answer.is_failure:
            raise UnavailableError(f'the broker answered "{answer}"')


def _send_at_once(_client: Client, _data: object, connection: object) -> None:
    """Or a message that follows a subscription or a ping waits 40 ms for the broker's delayed ACK."""
    assert isinstance(connection, socket.socket)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
