"""The limit on wrong tokens. It never refuses a right one, so nobody can lock the users out."""

import asyncio
import logging
import time
from collections import Counter
from http import HTTPStatus

import prometheus_client
from starlette.exceptions import HTTPException

from portico.gateway.access import Access, Caller

MAX_FAILURES = 10  # from one address in one window
WINDOW = 60  # seconds
PACE = 0.25  # seconds between answers, past the limit, while the admin token is short enough to guess

FAILURES = prometheus_client.Counter("portico_failed_sign_ins_total", "Requests with a wrong token.")
log = logging.getLogger(__name__)


class Attempts:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._failures = Counter[str]()
        self._window_ends = 0.0
        self._turn = asyncio.Lock()

    async def judge(self, address: str, caller: Caller | None) -> Caller:
        """`caller` is whoever holds the token that `address` has just presented, if anybody does."""
        if time.monotonic() > self._window_ends:
            self._failures.clear()
            self._window_ends = time.monotonic() + WINDOW
        past_limit = self._failures[address] >= MAX_FAILURES
        if caller is None:
            self._count(address)
        besieged = past_limit or len(self._failures) > MAX_FAILURES  # from one address, or from many
        if besieged and self._access.is_guessable and caller in (None, self._access.admin):
            async with self._turn:  # a right guess waits too, or its speed would give it away
                await asyncio.sleep(PACE)
        if caller:
            return caller
        if past_limit:
            message = "too many wrong tokens from this address; a right one still works"
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": str(WINDOW)})
        raise unauthorized("the token is wrong or revoked, or the link was used or has expired")

    def _count(self, address: str) -> None:
        FAILURES.inc()
        self._failures[address] += 1
        if self._failures[address] == MAX_FAILURES:
            log.warning("%d wrong tokens from %s within %d s", MAX_FAILURES, address, WINDOW)


def unauthorized(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})
