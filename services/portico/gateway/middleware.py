"""What happens to every reply: it gets the security headers, and is counted."""

import time
from http import HTTPMethod

from prometheus_client import Counter, Histogram
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from portico.metrics import LATENCY_BUCKETS

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",  # another port of this host gets the cookie sent too
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

# A route is labelled by its function's name, never by a path, which a client chooses.
REQUESTS = Counter("portico_http_requests_total", "Replies of the gateway.", ["route", "method", "status"])
SECONDS = Histogram(
    "portico_http_request_seconds", "Time until a reply began.", ["route"], buckets=LATENCY_BUCKETS
)


def finishing(app: ASGIApp) -> ASGIApp:
    async def finishing_app(scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def finish(message: Message) -> None:
            if message["type"] == "http.response.start":
                _protect(MutableHeaders(scope=message))
                _count(scope, message["status"], time.perf_counter() - started)
            await send(message)

        await app(scope, receive, finish)

    return finishing_app


def _protect(headers: MutableHeaders) -> None:
    headers.update(HEADERS)
    # Only the dashboard's own files have an ETag. A cached face or name would outlive its erasure.
    headers.setdefault("Cache-Control", "no-cache" if "ETag" in headers else "no-store")


def _count(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "name", None) or "other"
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    REQUESTS.labels(route, method, status).inc()
    SECONDS.labels(route).observe(seconds)
