from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from portico.bus import feed as feed_module
from portico.bus import keys
from portico.bus.cameras import camera_states, mirror_zones, watch_preview
from portico.bus.messages import FromCapture
from portico.packing import unpack
from portico.vision.tracking.watch import Watch
from tests.support.bus import end, frame, open_feed, rise_of
from tests.support.waiting import until

FRAMES = keys.frames("door")
TRIANGLE = ((0.0, 0.0), (1.0, 0.0), (0.0, 1.0))


def indexes(entries):
    messages = [unpack(data, FromCapture) for _, fields in entries for data in fields.values() if data]
    return [getattr(message, "index", "end") for message in messages]


def dropped(reason):
    return rise_of("portico_frames_dropped_total", camera="door", reason=reason)


def test_a_file_waits_for_room_and_loses_nothing(bus):
    def send_all():
        with open_feed(bus, paced=False, source="file", camera_backlog_mb=1) as feed:
            for message in [*(frame(index, side=500) for index in range(30)), end()]:
                feed.send(message)

    mirror_zones(bus, {})
    received = []
    with ThreadPoolExecutor() as threads:
        sending = threads.submit(send_all)
        while "end" not in received:
            until(lambda: any(b"flush" in fields for _, fields in bus.xrange(FRAMES)))
            assert not sending.done()
            window = indexes(bus.xrange(FRAMES))
            assert len(window) <= 5
            received += window
            bus.pipeline().xtrim(FRAMES, 0, approximate=False).lpush(keys.drained("door"), 1).execute()
        sending.result()
    assert received == [*range(30), "end"]


def test_a_file_that_waits_can_be_stopped(bus):
    mirror_zones(bus, {})
    stop = Event()
    with open_feed(bus, paced=False, source="file", stop=stop) as feed, ThreadPoolExecutor() as threads:
        sending = threads.submit(feed.send, end())
        until(lambda: bus.xlen(FRAMES) == 2)
        stop.set()
        sending.result(timeout=30)


def test_a_live_stream_keeps_its_newest_frames_within_its_bytes_and_counts_the_rest(bus):
    shed = dropped("backlog")
    with open_feed(bus, camera_backlog_mb=1) as feed:
        for index in range(20):
            feed.send(frame(index, side=500))
    assert indexes(bus.xrange(FRAMES)) == [16, 17, 18, 19]
    assert shed() == 16


def test_a_live_stream_is_bounded_in_age(bus, monkeypatch):
    monkeypatch.setattr(feed_module, "BACKLOG_SECONDS", 0)
    with open_feed(bus) as feed:
        for index in range(3):
            feed.send(frame(index))
    assert indexes(bus.xrange(FRAMES)) == [2]


def test_frames_of_a_dead_pipeline_expire(bus):
    with open_feed(bus) as feed:
        feed.send(frame(0))
    assert 0 < bus.ttl(FRAMES) <= 60


def test_a_camera_sheds_while_redis_is_away_and_counts_what_the_restart_lost(bus, redis_server):
    shed, lost = dropped("redis"), rise_of("portico_lost_total", what="frames")
    with open_feed(bus, lease_seconds=0.5) as feed:
        feed.send(frame(0))
        redis_server.stop()
        feed.send(frame(1))
        feed.send(frame(2))
        redis_server.start()
        until(lost)
        feed.send(frame(3))
    assert (indexes(bus.xrange(FRAMES)), shed(), lost()) == ([3], 2, 1)


def test_a_second_source_of_the_same_name_stands_by_until_the_first_is_gone(bus, caplog):
    first = open_feed(bus).__enter__()
    with open_feed(bus, lease_seconds=0.5) as second:
        first.send(frame(1))
        second.send(frame(2))
        assert indexes(bus.xrange(FRAMES)) == [1]
        assert "another capture worker has a camera named door" in caplog.text
        first.__exit__()
        until(lambda: second.send(frame(3)) or bus.xlen(FRAMES) == 2)


@pytest.mark.parametrize("cause", ["track", "preview"])
def test_refresh_frames_are_wanted_only_for_a_track_or_a_preview(bus, cause):
    with open_feed(bus) as feed:
        feed.send(frame(0))
        assert not feed.wants_refresh
        watch_preview(bus, "door") if cause == "preview" else bus.set(keys.tracking("door"), 1)
        feed.send(frame(1))
        assert feed.wants_refresh


def test_a_stored_zone_replaces_that_of_the_settings_until_it_is_cleared(bus):
    with open_feed(bus, watch=Watch(zone=TRIANGLE), lease_seconds=0.5) as feed:
        mirror_zones(bus, {"door": ()})
        until(lambda: feed.zone == ())
        mirror_zones(bus, {})
        until(lambda: feed.zone == TRIANGLE)


def test_a_camera_shows_as_down_once_its_capture_worker_falls_silent(bus):
    with open_feed(bus, lease_seconds=60) as feed:
        feed.report("up", width=640, height=480)
        assert [(state.status, state.width) for state in camera_states(bus)] == [("up", 640)]
        bus.delete(keys.capturer("door"))
        assert [state.status for state in camera_states(bus)] == ["down"]
