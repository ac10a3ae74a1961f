"""Real workers on real servers, with something done to them in the middle of a walk."""

import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest

from portico.bus import keys
from portico.bus.connection import connect
from portico.bus.events import last_relayed
from portico.settings import load_settings
from tests.support.bus import open_feed
from tests.support.waiting import until
from tests.support.workers import feed_under_fire, is_idle, stored_passages

pytestmark = pytest.mark.slow


def file_feed(bus):
    return open_feed(bus, paced=False, source="file")


@contextmanager
def in_mid_walk(bus, doorway):
    """Sends the clip, with a halt once its first track is open and has been dealt with so far."""
    with file_feed(bus) as feed:
        for message in doorway.messages[: doorway.mid_walk]:
            feed.send(message)
        until(lambda: bus.exists(keys.passage(doorway.tracks[0][0].track)) and not bus.xlen(keys.FACES))
        yield feed
        for message in doorway.messages[doorway.mid_walk :]:
            feed.send(message)


def assert_as_in_a_quiet_run(store, bus, doorway):
    until(lambda: is_idle(bus, "door") and last_relayed(bus) == store.events.head())
    expected = [(track[0].track, name) for track, name in zip(doorway.tracks, doorway.names, strict=True)]
    assert [(passage.id, passage.person) for passage in stored_passages(store)] == expected
    events = [(event.type, event.data["id"]) for event in store.events.after(None)]
    assert len([event for event in events if event[0] == "passage"]) == len(expected)
    assert sorted(track for kind, track in events if kind == "identified") == sorted(
        track for track, name in expected if name
    )


def test_seeded_kills_change_no_passage(bus, store, enrolled, start, doorway):
    killed = feed_under_fire(start, bus, file_feed(bus), doorway.messages, kills=6, seed=1)
    assert {worker.args[3] for worker in killed} == {"align", "recognize"}
    assert_as_in_a_quiet_run(store, bus, doorway)


def test_a_worker_paused_past_its_lease_writes_nothing_stale(bus, store, enrolled, start, doorway):
    paused = [start("align"), start("recognize")]
    with in_mid_walk(bus, doorway):
        for worker in paused:
            worker.pause()
        start("align"), start("recognize")
    assert_as_in_a_quiet_run(store, bus, doorway)
    for worker in paused:
        worker.resume()
    until(lambda: "has taken camera door over" in paused[0].log)
    for worker in paused:
        worker.terminate()
    assert [worker.wait() for worker in paused] == [0, 0]
    assert_as_in_a_quiet_run(store, bus, doorway)


def test_valkey_with_password_and_tls_and_a_postgresql_that_goes_away(
    start_redis, postgres, postgres_url, monkeypatch, request, start, doorway
):
    monkeypatch.setenv(
        "PORTICO_REDIS", start_redis(program="valkey-server", password="p@ss/#%:", tls=True).url
    )
    monkeypatch.setenv("PORTICO_DATABASE", postgres_url)
    store, _ = request.getfixturevalue("store"), request.getfixturevalue("enrolled")
    aligner, recogniser = start("align"), start("recognize")
    with connect(load_settings()) as bus:
        try:
            with in_mid_walk(bus, doorway):
                aligner.kill()
                start("align")
                postgres.stop()
            until(lambda: "waiting" in recogniser.log)
        finally:
            postgres.start()
        assert_as_in_a_quiet_run(store, bus, doorway)
    assert "p@ss" not in recogniser.log and "p%40ss" not in recogniser.log


def test_workers_outlive_a_redis_that_comes_back_empty(bus, redis_server, store, enrolled, start, doorway):
    workers = [start("align"), start("recognize", metrics=True)]
    with in_mid_walk(bus, doorway):
        redis_server.stop()
        until(lambda: all("Redis is unavailable" in worker.log for worker in workers))
        redis_server.start()
    assert_as_in_a_quiet_run(store, bus, doorway)
    assert bus.xlen(keys.EVENTS) == store.events.head()
    assert workers[1].metric("portico_lost_total", what="track_messages") == 1
    assert "lost up to 1 track messages" in workers[1].log


def test_a_redis_with_room_for_only_a_few_frames_loses_none_of_a_file(bus, store, enrolled, start, doorway):
    start("align"), start("recognize")
    with in_mid_walk(bus, doorway):
        bus.config_set("maxmemory", bus.info("memory")["used_memory"] + 3_000_000)
    assert_as_in_a_quiet_run(store, bus, doorway)
    assert bus.info("errorstats")["errorstat_OOM"]["count"] > 0


@contextmanager
def locked(database, _):
    with closing(sqlite3.connect(database, timeout=30)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def disk_full(_, worker):
    """The worker may not write past a file's first page, which leaves room for its log alone."""
    if not psutil.LINUX:
        pytest.skip("needs Linux, for prlimit")
    process = psutil.Process(worker.pid)
    process.rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    yield
    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


@pytest.mark.parametrize("trouble", [locked, disk_full])
def test_passages_wait_for_a_database_that_cannot_be_written(bus, store, enrolled, start, doorway, trouble):
    start("align")
    recogniser = start("recognize")
    until(lambda: "ready" in recogniser.log)
    with trouble(load_settings().home / "portico.db", recogniser):
        with file_feed(bus) as feed:
            for message in doorway.messages:
                feed.send(message)
        until(lambda: "waiting" in recogniser.log)
        assert stored_passages(store) == []
    assert_as_in_a_quiet_run(store, bus, doorway)


def test_workers_stopped_together_finish_the_open_track(bus, store, enrolled, start, doorway):
    workers = [start(command) for command in ("recognize", "recognize", "align", "align")]
    until(lambda: all("ready" in worker.log for worker in workers))
    with file_feed(bus) as feed:
        for message in doorway.messages[: doorway.mid_walk]:
            feed.send(message)
        until(lambda: bus.exists(keys.tracking("door")))
        for worker in workers:
            worker.terminate()
        assert [worker.wait(60) for worker in workers] == [0] * 4
    assert [passage.person for passage in stored_passages(store)] == doorway.names[:1]


def test_the_commands_find_each_other_in_the_worst_order(bus, redis_server, store, enrolled, start, doorway):
    redis_server.stop()
    capture = start("capture", doorway.clip)
    until(lambda: "Redis is unavailable" in capture.log)
    redis_server.start()
    start("recognize")
    until(lambda: bus.xlen(keys.frames("door")))
    start("align")
    assert capture.wait() == 0
    until(lambda: is_idle(bus, "door"))
    assert [passage.person for passage in stored_passages(store)] == doorway.names
