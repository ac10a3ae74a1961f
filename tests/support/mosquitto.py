"""A real MQTT broker, and a subscriber that shares no code with Portico."""

import getpass
import json
import socket
import subprocess

from tests.support import needs
from tests.support.certificates import certify_privately
from tests.support.waiting import until


class Mosquitto:
    """It keeps its port and its retained messages when it is stopped and started."""

    def __init__(self, folder, password=None):
        """With a password it also has TLS."""
        self.port = needs.free_port()
        self.settings = {"url": f"mqtt://127.0.0.1:{self.port}"}
        self.database = folder / "mosquitto.db"
        self._config = folder / "mosquitto.conf"
        self._client = ["-h", "127.0.0.1", "-p", str(self.port), "-V", "5"]
        lines = [f"user {getpass.getuser()}", "persistence true", f"persistence_location {folder}"]
        lines += [f"listener {self.port} 127.0.0.1", f"allow_anonymous {str(not password).lower()}"]
        if password:
            (authority, certificate, key), passwords = certify_privately(folder), folder / "passwords"
            command = [needs.program("mosquitto_passwd"), "-c", "-b", passwords, "door", password]
            subprocess.run(command, check=True, capture_output=True)
            lines += [f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"]
            self.settings = {"url": f"mqtts://127.0.0.1:{self.port}", "ca_file": authority}
            self.settings |= {"username": "door", "password": password}
            self._client += ["--cafile", authority, "-u", "door", "-P", password]
        self._config.write_text("\n".join(lines) + "\n")

    def start(self):
        command = [needs.program("mosquitto"), "-c", self._config]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        until(self._listens)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def publish(self, topic, payload, *options):
        command = [needs.program("mosquitto_pub"), *self._client, "-q", "1", "-t", topic, "-m", payload]
        subprocess.run([*command, *options], check=True)

    def retained(self):
        """Payloads by topic. The broker answers subscriptions in order, so the marker comes last."""
        self.publish("$marker", "end", "-r")
        return {message["topic"]: message["payload"] for message in self._until_marker("-t", "#")}

    def inbox(self, topic):
        """Subscribes, and gives a function that fetches every message that the broker has queued since."""
        session = ["-c", "-i", "inbox", "-q", "1", "-t", topic]
        messages = []

        def fetch():
            self.publish("$marker", "end", "-r")
            messages.extend(self._until_marker(*session))
            return messages

        fetch()
        return fetch

    def _until_marker(self, *options):
        command = [needs.program("mosquitto_sub"), *self._client, *options, "-t", "$marker", "-F", "%j"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as subscriber:
            for message in map(json.loads, subscriber.stdout):
                if message["topic"] != "$marker":
                    yield message
                elif message["retain"]:
                    subscriber.terminate()

    def _listens(self):
        assert self._process.poll() is None, "the broker did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
