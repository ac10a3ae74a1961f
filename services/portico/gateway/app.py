"""The web application: the routes under /api/v1, the dashboard's files, health and metrics."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.staticfiles import StaticFiles

from portico.gateway import problems
from portico.gateway.context import Gateway
from portico.gateway.guard import guarded
from portico.gateway.routes import admin, cameras, events, faces, passages, people, pictures, public, session

_description = guarded("description")


@_description.get("/openapi.json")
def describe_api(request: Request) -> dict[str, Any]:
    """This document."""
    description: dict[str, Any] = request.app.openapi()
    return description


def create_app(gateway: Gateway) -> FastAPI:
    app = FastAPI(
        title="Portico",
        version=version("portico"),
        openapi_url=None,  # FastAPI's own route needs no token, and its viewers load from a CDN
        redirect_slashes=False,  # a redirect would lose a proxy's prefix
        exception_handlers=problems.HANDLERS,  # type: ignore[arg-type]
        responses={"default": {"model": problems.ErrorReply, "description": "An error."}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.gateway = gateway
    routers = [
        module.router for module in (session, events, passages, pictures, people, faces, cameras, admin)
    ]
    for router in (session.signing_in, *routers, _description):
        app.include_router(router, prefix="/api/v1")
    app.include_router(public.router)
    app.mount("/dashboard", StaticFiles(directory=public.DASHBOARD))
    return app
