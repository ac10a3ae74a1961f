"""Logging: one line a record, on standard error, with times in UTC."""

import logging
import os
import time

from portico.text import printable


class _OneLine(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def log_to_stderr() -> None:
    """`PORTICO_LOG_LEVEL` sets Portico's own level. Libraries stay at warnings, since they log URLs."""
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    level = os.environ.get("PORTICO_LOG_LEVEL", "").upper()
    logging.getLogger("portico").setLevel(logging.getLevelNamesMapping().get(level, logging.INFO))
