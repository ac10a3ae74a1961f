import random

import pytest

from portico.bus import keys
from portico.bus.connection import entry_time
from portico.bus.frames import Ownership, Skipped, claim_cameras, read_frames, skip_live
from tests.support.bus import end, frame, open_feed


@pytest.fixture
def entries(bus):
    bus.hset(keys.OWNERS, "door", "first")
    return [bus.xadd(keys.frames("door"), {"live": index}) for index in range(3)]


def test_a_commit_saves_sends_and_acknowledges_together(bus, entries):
    assert Ownership(bus, "door", "first").commit(b"state", entries[1], [b"update"], tracks=["one"])
    successor = Ownership(bus, "door", "second")
    assert (successor.state, successor.waiting, bus.xlen(keys.FACES)) == (b"state", 1, 1)


def test_a_worker_that_lost_the_camera_writes_nothing(bus, entries):
    stale = Ownership(bus, "door", "first")
    bus.hset(keys.OWNERS, "door", "second")
    assert not stale.commit(b"stale", entries[2], [b"update"], tracks=["one"])
    successor = Ownership(bus, "door", "second")
    assert (successor.state, successor.waiting, bus.xlen(keys.FACES)) == (None, 3, 0)


def test_nor_does_it_once_its_successor_has_come_and_gone(bus, entries):
    stale = Ownership(bus, "door", "first")
    bus.hset(keys.OWNERS, "door", "second")
    successor = Ownership(bus, "door", "second")
    assert successor.commit(b"newer", entries[0], [], tracks=[])
    successor.release()
    assert not stale.commit(b"stale", entries[2], [b"update"], tracks=["one"])
    assert Ownership(bus, "door", "third").state == b"newer"


def test_a_commit_whose_reply_was_lost_takes_effect_once(bus, entries):
    ownership = Ownership(bus, "door", "first")
    before = dict(vars(ownership))
    for _ in range(2):
        vars(ownership).update(before)
        assert ownership.commit(b"state", entries[0], [b"update"], tracks=["one"])
    assert bus.xlen(keys.FACES) == 1


def test_a_full_redis_still_lets_frames_be_worked_off(bus, entries):
    bus.config_set("maxmemory", 1)
    assert Ownership(bus, "door", "first").commit(b"state", entries[2], [b"update"], tracks=[])
    assert (bus.xlen(keys.frames("door")), Ownership(bus, "door", "first").state) == (0, b"state")


def test_skipping_counts_the_frames_and_never_passes_a_files(bus):
    with open_feed(bus) as feed:
        for message in (frame(0), end(), frame(1)):
            feed.send(message)
    recorded = bus.xadd(keys.frames("door"), {"file": b""})
    last = bus.xadd(keys.frames("door"), {"live": b""})
    skipped = skip_live(bus, "door", b"0-0", entry_time(last) + 1)
    assert (skipped.entries, skipped.frames) == (3, 2)
    assert read_frames(bus, {"door": skipped.position}, 0)["door"].id == recorded


def test_skipping_stops_at_the_time_given(bus):
    entries = [bus.xadd(keys.frames("door"), {"live": b""}, id=second * 1000) for second in (1, 2, 3, 4)]
    assert skip_live(bus, "door", entries[0], 3.5) == Skipped(entries[2], entries=2, frames=2)


def test_the_shares_are_even_and_cover_every_camera_once(bus):
    chance = random.Random(0)
    for _ in range(20):
        bus.flushall()
        cameras = [f"camera {number}" for number in range(chance.randint(1, 12))]
        workers = [f"worker {number}" for number in range(chance.randint(1, 5))]
        bus.sadd(keys.FEEDS, *cameras)
        bus.mset({keys.capturer(camera): 1 for camera in cameras})
        bus.zadd(keys.workers("alignment"), {worker: chance.random() for worker in workers})
        shares = [claim_cameras(bus, worker, [], take_more=True).cameras for worker in workers]
        assert sorted(camera for share in shares for camera in share) == sorted(cameras)
        assert max(map(len, shares)) - min(map(len, shares)) <= 1
