"""Running the gateway: the web server, and beside it retention and the integrations."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Thread

import uvicorn

from portico.errors import UnavailableError
from portico.gateway.access import STRONG_LENGTH
from portico.gateway.app import create_app
from portico.gateway.context import Gateway
from portico.gateway.integrations import delivering
from portico.gateway.middleware import finishing
from portico.settings import Settings
from portico.store import open_store
from portico.watchdog import Guard
from portico.watching.lookout import looking_out
from portico.worker import repeating

GRACE = 2  # seconds that replies get to finish; a client that has stopped reading is then cut off
EXPIRE_EVERY, REFRESH_EVERY = 60, 1  # seconds

log = logging.getLogger(__name__)


@contextmanager
def serving(settings: Settings) -> Iterator[Gateway]:
    """Serves from other threads. The gateway's own settings hold the port that it really got."""
    with _listen(settings) as listener, open_store(settings) as store:
        host = settings.gateway.listen.rpartition(":")[0]
        bound = settings.gateway.model_copy(update={"listen": f"{host}:{listener.getsockname()[1]}"})
        gateway = Gateway(settings.model_copy(update={"gateway": bound}), store)
        if gateway.access.is_guessable:
            log.warning("the admin token could be guessed: give it %d characters or more", STRONG_LENGTH)
        with (
            closing(gateway.bus),
            looking_out(gateway.lookout),
            repeating(store.expire, EXPIRE_EVERY),  # workers do it too, but the gateway may be all that runs
            repeating(gateway.faces.refresh, REFRESH_EVERY),
            delivering(settings, store, gateway.lookout.status),
            _answering(gateway, listener),
        ):
            yield gateway


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.gateway.address
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise UnavailableError(
            f"cannot listen on {settings.gateway.listen}: {cause}; choose another with gateway.listen"
        ) from None
    # asyncio sets this only on sockets that it made; without it each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        with Guard("the web server") as self._guard:
            await super().main_loop()

    async def on_tick(self, counter: int) -> bool:
        self._guard.note()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Left to its own time-out, uvicorn would log a traceback for each stalled client."""
        for connection in self.server_state.connections:
            asyncio.get_running_loop().call_later(GRACE, connection.transport.abort)
        await super().shutdown(sockets)


@contextmanager
def _answering(gateway: Gateway, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        finishing(create_app(gateway)),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # a query may hold a name
        server_header=False,
        forwarded_allow_ips=[str(network) for network in gateway.settings.gateway.trusted_proxies],
        timeout_graceful_shutdown=GRACE + 1,
    )
    server = _Server(config)
    thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        gateway.streams.close()
        server.should_exit = True
        thread.join(GRACE + 2)
