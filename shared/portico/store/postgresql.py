"""A connection to PostgreSQL that gives up on a server which has stopped answering.

A paused server's host still acknowledges packets, so none of libpq's time-outs ends that wait. Nor would a
limit on statements do, since a migration may take minutes.
"""

import time
from typing import Any, Self, TypeVar

import psycopg
from psycopg.abc import PQGen

T = TypeVar("T")
_SUSPECT_SECONDS = 2  # of one statement, between checks that the server is still there


class CheckedConnection(psycopg.Connection[Any]):
    _parameters: dict[str, Any]

    @classmethod
    def open(cls, parameters: dict[str, Any]) -> Self:
        connection = cls.connect(**parameters)
        connection._parameters = parameters
        return connection

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        """All of psycopg's waiting goes through here, and it resumes `gen` ten times a second."""
        return super().wait(self._checking(gen), *arguments, **options)

    def _checking(self, exchange: PQGen[T]) -> PQGen[T]:
        check_at = time.monotonic() + _SUSPECT_SECONDS
        try:
            awaited = next(exchange)
            while True:
                awaited = exchange.send((yield awaited))
                if time.monotonic() > check_at:
                    self._check_server()
                    check_at = time.monotonic() + _SUSPECT_SECONDS
        except StopIteration as end:
            result: T = end.value
            return result

    def _check_server(self) -> None:
        try:
            psycopg.connect(**self._parameters).close()
        except psycopg.errors.ConnectionTimeout:
            self.close()
            raise psycopg.OperationalError("the server has stopped answering") from None
        except psycopg.OperationalError:
            pass  # even a refusal, as for too many clients, shows that it is alive
