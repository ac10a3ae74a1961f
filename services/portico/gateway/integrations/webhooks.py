"""POSTs events, signed as the Standard Webhooks specification says, so that its libraries can check them."""

import asyncio
import base64
import hashlib
import hmac
import time
from importlib.metadata import version

import httpx
import msgspec

from portico.errors import UnavailableError
from portico.gateway.integrations.relay import PATIENCE
from portico.outbound import async_http_client
from portico.settings.webhooks import Webhook
from portico.store.events import Event


class WebhookReceiver:
    def __init__(self, name: str, webhook: Webhook) -> None:
        self.name = f"webhook:{name}"
        self.fresh_for, self.recordings = webhook.fresh_for, webhook.recordings
        self.types = webhook.events
        self._webhook = webhook
        self._headers = {"content-type": "application/json", "user-agent": f"Portico/{version('portico')}"}
        self._client: httpx.AsyncClient | None = None

    def tend(self) -> None:
        if not self._client:
            self._client, self._loop = async_http_client(headers=self._headers), asyncio.new_event_loop()

    def send(self, event: Event, lifetime: float | None) -> None:
        """Only cancelling it bounds the whole of an exchange: httpx's time-outs are for each read."""
        try:
            self._loop.run_until_complete(asyncio.wait_for(self._post(event, lifetime), PATIENCE))
        except TimeoutError:
            raise UnavailableError(f"it gave no whole answer in {PATIENCE} s") from None

    async def _post(self, event: Event, lifetime: float | None) -> None:
        assert self._client
        body = msgspec.json.encode(event.data)
        headers = signed(self._webhook.key, f"{event.data['id']}-{event.seq}", int(time.time()), body)
        timeout = httpx.Timeout(lifetime, read=None)  # an event must not set out once it is stale
        url = str(self._webhook.url.get_secret_value())
        try:
            # Streamed, so that the answer's body, of whatever size, is never read.
            async with self._client.stream(
                "POST", url, content=body, headers=headers, timeout=timeout
            ) as answer:
                if not answer.is_success:
                    raise UnavailableError(f"it answered {answer.status_code}")
        except httpx.ConnectError as error:
            raise UnavailableError(f"cannot connect: {_first_cause(error)}") from None
        except httpx.HTTPError as error:  # these may quote the answer, and the answer may quote the URL
            raise UnavailableError(f"it gave no usable answer ({type(error).__name__})") from None

    def close(self) -> None:
        if self._client:
            self._loop.run_until_complete(self._client.aclose())
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()
        self._client = None


def _first_cause(error: BaseException) -> BaseException:
    """The outer errors say only that all attempts failed."""
    inner = error.exceptions[0] if isinstance(error, ExceptionGroup) else error.__cause__ or error.__context__
    return _first_cause(inner) if inner and not getattr(error, "errno", None) else error


def signed(key: bytes, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    """The headers that sign `body`."""
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, hashlib.sha256)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
