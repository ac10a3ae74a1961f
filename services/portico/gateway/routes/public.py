"""What needs no token. None of it holds personal data."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from portico.errors import PorticoError, UnavailableError
from portico.gateway.context import TheStore

DASHBOARD = Path(__file__).parents[1] / "dashboard"

router = APIRouter(include_in_schema=False)


@router.get("/")
def dashboard() -> FileResponse:
    return FileResponse(DASHBOARD / "index.html")


@router.get("/healthz")
def health(store: TheStore) -> dict[str, str]:
    """Redis is left out, since history and events are served without it."""
    try:
        store.check()
    except PorticoError:  # its message says where the database is
        raise UnavailableError("the database is unavailable") from None
    return {"status": "ok"}


@router.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
