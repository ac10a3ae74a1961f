"""Reaching Redis, and turning its errors into ours."""

import secrets
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from redis import ConnectionPool, Redis, UnixDomainSocketConnection
from redis.exceptions import AuthenticationError, RedisError

from portico.bus import keys
from portico.errors import SettingsError, UnavailableError
from portico.settings import Settings

# Replies are typed loosely, since their shape depends on the command's options.
Bus = Any

_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "socket_timeout": 3,  # longer than any blocking read here, and short enough to stop within 10 s
    "socket_connect_timeout": 2,
    "socket_read_size": 1 << 20,  # most frames in one call
}
# For the reason that `outbound.accept_private_authorities` gives.
_TLS_OPTIONS: dict[str, Any] = {"ssl_exclude_verify_flags": [ssl.VERIFY_X509_STRICT]}

_EPOCH = """
redis.call('EXPIRE', KEYS[1], ARGV[2])
redis.call('SET', KEYS[1], ARGV[1], 'NX', 'EX', ARGV[2])
return redis.call('GET', KEYS[1])
"""


def socket_note(home: Path) -> Path:
    """The file in which `portico run` names its private server's socket."""
    return home / "redis-socket"


def private_socket(home: Path) -> Path | None:
    try:
        path = Path(socket_note(home).read_text())
    except FileNotFoundError:
        return None
    return path if path.is_socket() else None


class _PrivateConnection(UnixDomainSocketConnection):
    """Looks the socket up each time, since every `portico run` has a new one."""

    def __init__(self, home: Path, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self._home = home

    def _connect(self) -> socket.socket:
        if (path := private_socket(self._home)) is None:
            raise RedisError("PORTICO_REDIS is not set, and no `portico run` uses this home folder")
        self.path = str(path)
        connected: socket.socket = super()._connect()  # type: ignore[no-untyped-call]
        return connected


def connect(settings: Settings) -> Bus:
    """A thread-safe client that connects when used, and never repeats a command by itself."""
    if settings.redis is None:
        return Redis.from_pool(ConnectionPool(_PrivateConnection, home=settings.home, **_OPTIONS))
    url = settings.redis.get_secret_value()
    try:
        bus = Redis.from_url(url, **_OPTIONS, **(_TLS_OPTIONS if url.startswith("rediss:") else {}))
        pool = bus.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # an unknown option in the URL shows only here
    except (ValueError, TypeError, RedisError):
        raise SettingsError(
            "the Redis URL must look like redis://:PASSWORD@HOST:PORT (or rediss://, or unix://PATH), "
            "with any / # ? or % in the password percent-encoded"
        ) from None
    return bus


@contextmanager
def reaching_redis() -> Iterator[None]:
    """The boundary of the bus. It serves as a decorator too."""
    try:
        yield
    except AuthenticationError:
        raise SettingsError("Redis refused the user name or password in its URL") from None
    except RedisError as error:
        cause = str(error).rpartition("caused error: ")[2]  # what precedes it quotes the command's data
        raise UnavailableError(f"Redis is unavailable: {cause.rstrip('.')}") from None


@reaching_redis()
def check_redis(bus: Bus) -> str:
    """The server's name and version, if it is there and new enough."""
    server = bus.info("server")
    if "valkey_version" in server:
        return f"Valkey {server['valkey_version']}"
    version = str(server["redis_version"])
    if int(version.split(".")[0]) < 7:
        raise SettingsError(f"Redis {version} is too old: Portico needs Redis 7 or later, or Valkey")
    return f"Redis {version}"


@reaching_redis()
def incarnation(bus: Bus) -> tuple[str, bytes]:
    """Differs once Redis has restarted, even from a snapshot, or has been emptied."""
    commands = bus.pipeline(transaction=False).info("server")
    commands.eval(_EPOCH, 1, keys.EPOCH, secrets.token_hex(8), keys.STATE_LIFE)
    server, epoch = commands.execute()
    return str(server["run_id"]), epoch


def entry_time(entry: bytes) -> float:
    """When a stream's entry was added, by Redis's clock."""
    return int(entry.partition(b"-")[0]) / 1000
