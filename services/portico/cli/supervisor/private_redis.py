"""The Redis that `portico run` starts for itself: on a unix socket, with nothing written to disk."""

import os
import secrets
import shutil
import socket
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self
from urllib.parse import quote

from redis import Redis, RedisError

from portico.bus.connection import private_socket, socket_note
from portico.cli.supervisor.processes import Process
from portico.errors import SettingsError, UnavailableError

_LONGEST_SOCKET_PATH = 103  # bytes, on macOS; Linux allows 107
_START_SECONDS = 20
_PING_SECONDS = 0.5

# Redis cannot watch a lifeline, so a shell does: it ends the server, and clears up after it.
_KEEPER = """
server=$1 socket=$2 note=$3
exec 3<&0
"$server" --port 0 --unixsocket "$socket" --unixsocketperm 700 --dir "${socket%/*}" \\
    --save '' --appendonly no --loglevel warning &
redis=$!
{ read -r _ <&3; kill -KILL $redis; } &
watcher=$!
wait $redis 2>/dev/null
kill $watcher 2>/dev/null
wait
[ "$(cat "$note" 2>/dev/null)" = "$socket" ] && rm -f "$note"
rm -rf "${socket%/*}"
exit 0
"""


def find_server() -> str:
    server = shutil.which("redis-server") or shutil.which("valkey-server")
    if server is None:
        raise SettingsError("no redis-server or valkey-server is on PATH: install one, or set PORTICO_REDIS")
    return server


class PrivateRedis(Process):
    def __init__(self, home: Path, hang_seconds: float) -> None:
        name = f"portico-{secrets.token_hex(6)}/redis"
        self._home, self._socket = home, Path(tempfile.gettempdir(), name)
        if len(os.fsencode(self._socket)) > _LONGEST_SOCKET_PATH:
            self._socket = Path("/tmp", name)
        self.url = f"unix://{quote(str(self._socket))}"
        arguments = [find_server(), str(self._socket), str(socket_note(home))]
        command = ["/bin/sh", "-c", _KEEPER, "portico-redis", *arguments]
        # From 7.2 on, Redis exits if the locale that it inherits is not installed.
        super().__init__("redis", command, {"LC_ALL": "C"}, hang_seconds)

    def start(self) -> Connection:
        shutil.rmtree(self._socket.parent, ignore_errors=True)
        self._socket.parent.mkdir(mode=0o700)
        lifeline = super().start()
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(self._socket):
            if lifeline.poll(0.01) or time.monotonic() > deadline:
                lifeline.close()
                self.reap(1)
                raise UnavailableError(f"the private Redis did not start{self.last_words()}")
        self._advertise()
        return lifeline

    def _shows_life(self) -> bool:
        self._listen()
        self._advertise()
        try:
            with Redis.from_url(self.url, socket_timeout=_PING_SECONDS, protocol=2) as client:
                return bool(client.ping())
        except RedisError:
            return False

    def _advertise(self) -> None:
        """Of two runs in one home, other commands find the first, for as long as that lasts."""
        noted = private_socket(self._home)
        if noted != self._socket and not _answers(noted):
            with suppress(OSError):  # a full disk; the next look tries again
                socket_note(self._home).touch(mode=0o600)
                socket_note(self._home).write_text(str(self._socket))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._lifeline:
            self._lifeline.close()
        self.reap(1)


def _answers(path: Path | None) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_PING_SECONDS)
        return path is not None and probe.connect_ex(str(path)) == 0
