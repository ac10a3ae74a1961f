"""What connections to other servers have in common: proxies, and which certificates they accept."""

import ssl
from functools import partial
from typing import Any, TypeVar

import httpx

from portico.errors import SettingsError

_Client = TypeVar("_Client", httpx.Client, httpx.AsyncClient)


def accept_private_authorities(context: ssl.SSLContext) -> ssl.SSLContext:
    """The chain, the dates and the host's name are still checked.

    Python 3.13 began to demand extensions that the recipes in mosquitto's and Redis's manuals leave out.
    """
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def http_client(patience: float, **options: Any) -> httpx.Client:
    """Goes through the proxy that the environment names, if any, and waits `patience` seconds for a reply."""

    def limit_handshake(step: str, details: dict[str, Any]) -> None:
        # httpcore would wait for ever for a SOCKS proxy's answer.
        if step == "socks.setup_socks5_connection.started":
            details["stream"].read = partial(details["stream"].read, timeout=patience)

    hooks = {"request": [lambda request: request.extensions.update(trace=limit_handshake)]}
    return _client(httpx.Client, timeout=patience, event_hooks=hooks, **options)


def async_http_client(**options: Any) -> httpx.AsyncClient:
    """Likewise, for a caller that sets a deadline of its own."""
    return _client(httpx.AsyncClient, **options)


def _client(kind: type[_Client], **options: Any) -> _Client:
    trust = accept_private_authorities(httpx.create_ssl_context())
    try:
        return kind(verify=trust, **options)
    except (ValueError, httpx.InvalidURL):  # these quote the URL, which may hold a password
        raise SettingsError(
            "ALL_PROXY, HTTPS_PROXY and HTTP_PROXY must be http://, https:// or socks5:// addresses, "
            "and NO_PROXY a list of hosts"
        ) from None
