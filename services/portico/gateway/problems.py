"""Errors as HTTP replies, all of one shape."""

from collections.abc import Mapping

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from portico import errors
from portico.store.events import CursorExpiredError
from portico.store.tombstones import ErasedError
from portico.text import printable


class ErrorReply(BaseModel):
    error: str
    message: str


_CODES = {
    400: "invalid_input",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "too_slow",
    409: "conflict",
    410: "cursor_expired",
    413: "too_large",
    429: "too_many_attempts",
    503: "unavailable",
}
_STATUSES: dict[type, int] = {  # any other error of Portico's is about something that the gateway lacks
    errors.InputError: 400,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    CursorExpiredError: 410,
    errors.LimitError: 413,
}
_NARROWER_CODES: dict[type, str] = {ErasedError: "erased", errors.ModelError: "model_missing"}
_PLAINER = {  # by pydantic's type of error, where its own words hide the usual cause
    "extra_forbidden": "this request takes no such field; openapi.json lists those that it does",
    "model_attributes_type": "send a JSON object, with the header Content-Type: application/json",
    "timezone_aware": "give the time and its zone, as in 2027-01-31T09:30:00Z",
    "datetime_from_date_parsing": "give a time like 2027-01-31T09:30:00Z; in an address, write + as %2B",
}


def _reply(
    status: int, message: str, code: str | None = None, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    problem = ErrorReply(error=code or _CODES.get(status, "failed"), message=printable(message))
    return JSONResponse(problem.model_dump(), status, headers)


async def _from_portico(_: Request, error: errors.PorticoError) -> JSONResponse:
    status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 503)
    return _reply(status, str(error), _NARROWER_CODES.get(type(error)))


async def _from_http(_: Request, error: HTTPException) -> JSONResponse:
    return _reply(error.status_code, error.detail, headers=error.headers)


async def _from_validation(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own reply quotes the input, which may be a token."""
    first = error.errors()[0]
    message = _PLAINER.get(first["type"], first["msg"])
    return _reply(400, f"{'.'.join(map(str, first['loc'][:2]))}: {message}")


HANDLERS = {
    errors.PorticoError: _from_portico,
    HTTPException: _from_http,
    RequestValidationError: _from_validation,
}
