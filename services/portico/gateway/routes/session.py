"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from portico.gateway.access import SESSION_LIFE, Caller
from portico.gateway.context import Strict, TheCaller, TheGateway
from portico.gateway.guard import COOKIE, OpenRoute, csrf_token, guarded, try_secret

signing_in = APIRouter(route_class=OpenRoute, tags=["session"])
router = guarded("session")


class SignIn(Strict):
    token: str


class Session(BaseModel):
    holder: str
    scopes: tuple[str, ...]
    csrf: str


def _session(caller: Caller, secret: str) -> Session:
    return Session(holder=caller.holder, scopes=caller.scopes, csrf=csrf_token(secret))


@signing_in.post("/session")
async def sign_in(body: SignIn, gateway: TheGateway, request: Request, response: Response) -> Session:
    """Trade a token, or the code of a sign-in link, for a cookie.

    With the cookie, send `csrf` in the header `X-CSRF-Token` on everything but GET.
    """
    caller = await try_secret(request, gateway.access.by_token_or_link, body.token.strip())
    secret = await run_in_threadpool(gateway.access.new_session, caller)
    response.set_cookie(
        COOKIE,
        secret,
        max_age=int(SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="strict",
        secure=request.scope["scheme"] == "https" or gateway.settings.gateway.url.startswith("https:"),
    )
    return _session(caller, secret)


@router.get("/session")
async def get_session(caller: TheCaller, request: Request) -> Session:
    """Who is calling, and what they may do."""
    return _session(caller, request.cookies.get(COOKIE, ""))


@router.delete("/session", status_code=204)
def sign_out(gateway: TheGateway, request: Request, response: Response) -> None:
    gateway.access.end_session(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
