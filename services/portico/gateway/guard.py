"""What a request must pass before its body is read: a token, its scopes, and a limit on size.

FastAPI reads a body before it runs dependencies, so these checks are in the route's class instead.
"""

import asyncio
import hmac
import time
from collections.abc import Callable, Coroutine, Iterable
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response, params
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import Message

from portico.errors import UnavailableError
from portico.gateway.access import Caller
from portico.gateway.attempts import unauthorized
from portico.gateway.context import gateway_of
from portico.store.tokens import Scope

COOKIE = "portico_session"
MAX_JSON = 64_000  # bytes; a zone or a person is a few thousand
MAX_UPLOAD = 64_000_000  # bytes; twenty phone photos
MAX_FILES = 20
SILENCE = 20  # seconds for which an upload may pause
WHOLE_BODY = 600  # seconds that it may take: 64 MB at 1 Mbit/s

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
_bearer = HTTPBearer(scheme_name="token", auto_error=False)


def needs(*scopes: Scope) -> list[params.Depends]:
    """For a route's `dependencies`, where both `GuardedRoute` and OpenAPI find them."""
    return [params.Security(_bearer, scopes=scopes)]


def guarded(tag: str, *scopes: Scope) -> APIRouter:
    """Its routes need a token with these scopes, and any that they name themselves."""
    return APIRouter(
        route_class=GuardedRoute,
        tags=[tag],
        dependencies=needs(*scopes),
        form_limits={"max_files": MAX_FILES, "max_fields": MAX_FILES + 10, "max_part_size": MAX_JSON},
    )


class OpenRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        takes_files = self.body_field and isinstance(self.body_field.field_info, params.Form)

        async def check_and_handle(request: Request) -> Response:
            await self.admit(request)
            capped = _capped(request, MAX_UPLOAD if takes_files else MAX_JSON)
            if not takes_files:
                return await handle(capped)
            async with (
                await gateway_of(request)
            ).faces.upload_turns:  # the others wait with their bodies unread
                return await handle(_hurried(capped))

        return check_and_handle

    async def admit(self, request: Request) -> None:
        """Anybody may."""


class GuardedRoute(OpenRoute):
    async def admit(self, request: Request) -> None:
        request.state.caller = caller = await _authenticate(request)
        for dependency in self.dependencies:
            if isinstance(dependency, params.Security):
                require(caller, dependency.scopes or ())


def require(caller: Caller, scopes: Iterable[str], purpose: str = "for this") -> None:
    if missing := [scope for scope in scopes if scope not in caller.scopes]:
        message = f"the token needs the scope {' and '.join(missing)} {purpose}"
        raise HTTPException(HTTPStatus.FORBIDDEN, message)


def csrf_token(session: str) -> str:
    """Another site can make a browser send the cookie, but cannot read this."""
    return hmac.new(session.encode(), b"csrf", "sha256").hexdigest()


async def try_secret(request: Request, look_up: Callable[[str], Caller | None], secret: str) -> Caller:
    """Every secret that a client may have guessed goes through here, so that failures are counted."""
    attempts = (await gateway_of(request)).attempts
    return await attempts.judge(request.client.host if request.client else "", await _find(look_up, secret))


async def _authenticate(request: Request) -> Caller:
    access = (await gateway_of(request)).access
    if bearer := await _bearer(request):
        return await try_secret(request, access.by_token, bearer.credentials)
    session = request.cookies.get(COOKIE)
    if not session or not (caller := await _find(access.by_session, session)):
        raise unauthorized("sign in, or send the header Authorization: Bearer TOKEN")
    proof = request.headers.get("X-CSRF-Token", "").encode()
    if request.method not in ("GET", "HEAD") and not hmac.compare_digest(proof, csrf_token(session).encode()):
        raise HTTPException(HTTPStatus.FORBIDDEN, "the X-CSRF-Token header is wrong; reload the page")
    return caller


async def _find(look_up: Callable[[str], Caller | None], secret: str) -> Caller | None:
    try:
        return await run_in_threadpool(look_up, secret)
    except UnavailableError:  # its message says where the database is, and this caller is nobody yet
        raise UnavailableError("the database is unavailable") from None


def _capped(request: Request, limit: int) -> Request:
    """Starlette's own cap answers in plain text, without saying what the limit is."""
    received = 0

    def check(size: int) -> None:
        if size > limit:
            message = f"the request is larger than the limit of {limit:,} bytes"
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("Content-Length", 0)))
    return Request(request.scope, receive)


def _hurried(request: Request) -> Request:
    """So that a client which has stalled gives up its turn."""
    deadline = time.monotonic() + WHOLE_BODY

    async def receive() -> Message:
        try:
            return await asyncio.wait_for(request.receive(), min(SILENCE, deadline - time.monotonic()))
        except TimeoutError:
            message = f"the upload paused for {SILENCE} s, or took more than {WHOLE_BODY} s"
            raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message, {"Connection": "close"}) from None

    return Request(request.scope, receive)
