"""Runs a command for the supervisor. Standard input is its lifeline, and standard output its heartbeat."""

import os
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from prometheus_client import REGISTRY

from portico.cli.main import main
from portico.watchdog import abort


def _hold(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        while lifeline.recv():
            lifeline.send(list(REGISTRY.collect()))
    os._exit(1)


def _beat() -> None:
    with suppress(OSError):
        while os.write(sys.stdout.fileno(), b"\n"):
            time.sleep(1)


if __name__ == "__main__":
    supervisor = Connection(os.dup(sys.stdin.fileno()))
    with suppress(EOFError):
        arguments = supervisor.recv()
        Thread(target=_hold, args=[supervisor], daemon=True).start()
        Thread(target=_beat, daemon=True).start()
        try:
            main(arguments)
        except Exception as error:  # noqa: BLE001 (the boundary: a crash must not look like a refusal)
            abort(f"{arguments[0]} crashed", error)
