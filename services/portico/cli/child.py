"""Runs a command for the supervisor. Standard input is its lifeline."""

import logging
import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from prometheus_client import REGISTRY

from portico.cli.main import main


def _hold(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        while lifeline.recv():
            lifeline.send(list(REGISTRY.collect()))
    os._exit(1)


if __name__ == "__main__":
    supervisor = Connection(os.dup(sys.stdin.fileno()))
    with suppress(EOFError):
        arguments = supervisor.recv()
        Thread(target=_hold, args=[supervisor], daemon=True).start()
        try:
            main(arguments)
        except Exception:  # the boundary: a crash must not look like a refusal, which has status 1
            logging.getLogger("portico").exception("%s crashed", arguments[0])
            os._exit(os.EX_SOFTWARE)
