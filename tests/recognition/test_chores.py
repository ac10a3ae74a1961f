import time

import pytest

from portico.bus import keys
from portico.bus.cameras import CAPTURE_GONE
from portico.errors import UnavailableError
from portico.recognition.chores import Courier
from tests.support.bus import open_feed

TRIANGLE = ((0.0, 0.0), (1.0, 0.0), (0.0, 1.0))


def outages(store):
    return [(outage.reason, outage.ended_at is not None) for outage in store.cameras.outages().items]


def test_an_outage_between_two_rounds_is_stored_once_by_several_workers(store, bus):
    with open_feed(bus) as feed:
        for status in ("up", "down", "up"):
            feed.report(status, "it froze" * (status == "down"))
        for _ in range(2):
            Courier(store, bus).make_round()
        assert outages(store) == [("it froze", True)]


def test_the_death_of_a_capture_worker_is_an_outage(store, bus):
    courier = Courier(store, bus)
    with open_feed(bus, lease_seconds=60) as feed:
        feed.report("up")
        courier.make_round()
        bus.delete(keys.capturer("door"))
        courier.make_round()
        assert outages(store) == [(CAPTURE_GONE, False)]


def test_a_long_wait_for_the_database_is_no_outage(store, bus, monkeypatch):
    def away(*_):
        raise UnavailableError("the database is away")

    courier, clock, real_time = Courier(store, bus), 0, time.time
    monkeypatch.setattr("portico.recognition.chores._REPORT_SECONDS", 0)
    monkeypatch.setattr(time, "time", lambda: real_time() + clock)
    with open_feed(bus, lease_seconds=60) as feed:
        feed.report("up")
        courier.make_round()
        with monkeypatch.context() as patch:
            patch.setattr(store.cameras, "zones", away)
            for _ in range(6):
                clock += 10
                feed._beat()
                with pytest.raises(UnavailableError):
                    courier.make_round()
        courier.make_round()
        assert outages(store) == []


def test_the_end_of_a_file_is_no_outage(store, bus):
    with open_feed(bus, source="file") as feed:
        feed.report("up")
    Courier(store, bus).make_round()
    assert outages(store) == []


def test_a_zone_in_the_database_applies_to_a_file_from_its_first_frame(store, bus):
    store.cameras.set_zone("door", TRIANGLE, by="test")
    Courier(store, bus).make_round()
    with open_feed(bus, paced=False, source="file") as feed:
        assert feed.zone == TRIANGLE
