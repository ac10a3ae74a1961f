"""What the routes work with, and the parameter types through which they get it."""

from concurrent.futures import Future
from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from portico.bus.connection import connect
from portico.gateway.access import Access, Caller
from portico.gateway.attempts import Attempts
from portico.gateway.faces import Faces
from portico.gateway.streams import Streams
from portico.settings import Settings
from portico.store import Store
from portico.store.paging import MAX_PAGE, PAGE
from portico.watching.lookout import Lookout
from portico.worker import in_background


class Gateway:
    """Redis and the models are reached only when a route needs them, so the rest works without."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.store = store
        self.bus = connect(settings)
        self.lookout = Lookout(store, self.bus, settings.cameras)
        self.access = Access(settings, store)
        self.attempts = Attempts(self.access)
        self.faces = Faces(settings, store)
        self.streams = Streams(store)
        self._checking: Future[None] | None = None

    def check_database(self) -> Future[None]:
        """Callers share the check that is under way, so that a database that hangs holds only one thread."""
        if self._checking is None or self._checking.done():
            self._checking = in_background(self.store.check)
        return self._checking


class Strict(BaseModel):
    """A query or a body. A misspelt field is refused, since ignoring a filter would give a wrong answer."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Paging(Strict):
    cursor: str | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(PAGE, ge=1, le=MAX_PAGE)


async def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


async def _store(request: Request) -> Store:
    return (await gateway_of(request)).store


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheGateway = Annotated[Gateway, Depends(gateway_of)]
TheStore = Annotated[Store, Depends(_store)]
TheCaller = Annotated[Caller, Depends(_caller)]
