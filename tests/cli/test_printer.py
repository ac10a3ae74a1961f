import json
import os
from contextlib import suppress
from threading import Event

import pytest

from portico.bus.evidence import load_progress
from portico.cli.supervisor.printer import Printer
from portico.relay import relay
from tests.support.records import walk
from tests.support.waiting import until


def test_a_passage_stored_just_before_redis_restarts_is_still_printed(store, bus, redis_server, capfd):
    printer = Printer(store, bus, ["door"], Event())
    passage = walk(store, camera="door")
    until(lambda: redis_server.client.info("clients")["blocked_clients"])
    redis_server.stop()
    redis_server.start()
    assert printer.finish()
    assert [json.loads(line)["id"] for line in capfd.readouterr().out.splitlines()] == [passage.id]


def pass_by(store, bus, name):
    load_progress(bus, name)
    walk(store, id=name)
    relay(store, bus)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_a_full_output_stops_nothing_and_gets_its_events_later(store, bus, tmp_path, caplog, monkeypatch):
    stop = Event()
    with open("/dev/full", "w") as full, (tmp_path / "out").open("w") as roomy:  # noqa: PTH123
        monkeypatch.setattr("sys.stdout", full)
        printer = Printer(store, bus, ["door"], stop)
        pass_by(store, bus, "first")
        until(lambda: "No space left" in caplog.text)
        pass_by(store, bus, "second")
        os.dup2(roomy.fileno(), full.fileno())
        assert printer.finish() and not stop.is_set()
    assert [json.loads(line)["id"] for line in (tmp_path / "out").read_text().splitlines()] == [
        "first",
        "second",
    ]


def test_an_unread_output_does_not_hold_up_a_stop(store, bus, caplog, monkeypatch):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while os.write(writing, b"\n"):
            pass
    os.set_blocking(writing, True)
    stop = Event()
    with os.fdopen(writing, "w") as unread:
        monkeypatch.setattr("sys.stdout", unread)
        printer = Printer(store, bus, ["door"], stop)
        pass_by(store, bus, "first")
        stop.set()
        assert not printer.finish()
        os.close(reading)
    assert "not all events were printed" in caplog.text
