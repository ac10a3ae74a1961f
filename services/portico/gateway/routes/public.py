"""What needs no token. None of it holds personal data."""

import asyncio
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from portico.errors import PorticoError, UnavailableError
from portico.gateway.context import TheGateway

DASHBOARD = Path(__file__).parents[1] / "dashboard"
_HEALTH_SECONDS = 3  # under the 5 s that the probes in deploy/ allow

router = APIRouter(include_in_schema=False)


@router.get("/")
def dashboard() -> FileResponse:
    return FileResponse(DASHBOARD / "index.html")


@router.get("/healthz")
async def health(gateway: TheGateway) -> dict[str, str]:
    """Whether this gateway can serve. Whether the cameras are watched is for /api/v1/status to say."""
    try:
        await asyncio.wait_for(asyncio.wrap_future(gateway.check_database()), _HEALTH_SECONDS)
    except (PorticoError, TimeoutError):  # a message would say where the database is
        raise UnavailableError("the database is unavailable") from None
    return {"status": "ok"}


@router.get("/metrics")
async def metrics() -> Response:
    """It takes no thread, since requests that wait for the database may hold them all."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
