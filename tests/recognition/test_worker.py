"""Workers that are stepped by hand, so that each test chooses who does what, and when."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from threading import Event

import pytest
from msgspec.structs import replace

from portico.bus import faces, keys
from portico.bus.frames import Ownership
from portico.bus.membership import Membership
from portico.engines import load_engine
from portico.enrolment.gallery import LiveGallery
from portico.errors import ModelError
from portico.packing import pack
from portico.recognition import orphans
from portico.recognition.worker import RecognitionWorker, recognize
from portico.settings import load_settings
from portico.store import open_store
from portico.store.baselines import BaselineKey
from portico.vision.naming.baselines import Residual
from tests.support.bus import dead_letters, rise_of
from tests.support.records import walk
from tests.support.waiting import until
from tests.support.workers import stored_passages


class Stepped:
    def __init__(self, bus, store, lease):
        settings = load_settings()
        engine = load_engine(settings)
        self.membership = Membership(bus, "recognition", engine, lease)
        self.worker = RecognitionWorker(bus, LiveGallery(store, engine, settings), self.membership)
        self.worker.on_beat(self.membership.beat())

    def work(self):
        self.worker.on_beat(self.membership.beat())
        for _ in range(20):
            self.worker.step(0)


@pytest.fixture
def new_worker(bus, store, enrolled):
    return lambda lease=60, store=store: Stepped(bus, store, lease)


def send(bus, messages):
    for message in messages:
        bus.xadd(keys.FACES, {"message": pack(message)})


def told(store):
    events = [event.data for event in store.events.after(None) if event.type in ("identified", "passage")]
    return [(event["type"], event["person"]) for event in events]


def named_once(name):
    return [("identified", name), ("passage", name)]


def test_a_passage_is_stored_and_published_and_its_evidence_dropped(bus, store, new_worker, doorway):
    worker = new_worker()
    send(bus, [replace(message, source="live") for track in doorway.tracks[:2] for message in track])
    until(lambda: worker.work() or not bus.xlen(keys.FACES))
    assert told(store) == [*named_once(doorway.names[0]), ("passage", None)]
    assert bus.xlen(keys.EVENTS) == store.events.head()
    assert all(passage.pictures for passage in stored_passages(store))
    assert [bus.hget(keys.passage(track[0].track), "evidence") for track in doorway.tracks[:2]] == [b"", b""]
    assert all(bus.pttl(key) != -1 for key in bus.scan_iter())


def test_alignment_is_told_once_a_passage_is_settled(bus, new_worker, doorway):
    send(bus, doorway.tracks[0][:-1])
    new_worker().work()
    assert bus.ttl(keys.settled(doorway.tracks[0][0].track)) > 0


def test_a_closing_message_waits_for_the_update_that_a_dead_worker_took(bus, store, new_worker, doorway):
    patient = new_worker()
    send(bus, doorway.tracks[0])
    faces.read_faces(bus, 0)
    patient.work()
    assert told(store) == []
    successor = new_worker(lease=0.01)
    until(lambda: successor.work() or not bus.xlen(keys.FACES))
    patient.work()
    assert told(store) == named_once(doorway.names[0])


def test_a_worker_that_dies_before_each_acknowledgement_doubles_nothing(
    bus, store, new_worker, doorway, monkeypatch
):
    def die(*_, **__):
        raise SystemExit

    successor = new_worker(lease=0.01)
    for message in doorway.tracks[0]:
        send(bus, [message])
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(faces, "finish", die)
            new_worker().work()
        until(lambda: successor.work() or not bus.xlen(keys.FACES))
    assert told(store) == named_once(doorway.names[0])


def test_a_worker_paused_in_mid_message_writes_nothing_stale(bus, store, new_worker, doorway, monkeypatch):
    paused, successor = new_worker(), new_worker(lease=0.01)
    finish = faces.finish

    def finish_much_later(*arguments, **options):
        monkeypatch.setattr(faces, "finish", finish)
        until(lambda: successor.work() or not bus.xlen(keys.FACES))
        finish(*arguments, **options)

    monkeypatch.setattr(faces, "finish", finish_much_later)
    send(bus, doorway.tracks[0])
    paused.work()
    assert told(store) == named_once(doorway.names[0])
    assert bus.hget(keys.passage(doorway.tracks[0][0].track), "evidence") == b""


@pytest.mark.parametrize("after", [1, 2])
def test_messages_that_redis_lost_are_counted_and_the_name_is_kept(bus, store, new_worker, doorway, after):
    worker, lost = new_worker(), rise_of("portico_lost_total", what="track_messages")
    messages = doorway.tracks[0]
    send(bus, messages[:-after])
    worker.work()
    bus.flushall()
    send(bus, messages[-after:])
    worker.work()
    assert told(store) == named_once(doorway.names[0])
    assert lost() == len(messages) - after


def test_bad_messages_are_set_aside_and_the_stream_moves_on(bus, store, new_worker, doorway):
    worker = new_worker(lease=0.01)
    fatal = bus.xadd(keys.FACES, {"message": pack(doorway.tracks[1][0])})
    faces.read_faces(bus, 0)
    faces.count_try(bus, fatal, 3)
    bus.xadd(keys.FACES, {"message": b"\xc1"})
    send(bus, doorway.tracks[0])
    until(lambda: worker.work() or not bus.xlen(keys.FACES))
    assert told(store) == named_once(doorway.names[0])
    undecodable, crashing = sorted(dead_letters(bus))
    assert "cannot be decoded" in undecodable
    assert "a worker died" in crashing


def test_no_picture_is_kept_anywhere_if_retention_says_so(bus, new_worker, doorway):
    with open_store(load_settings(retention={"named_picture_days": 0, "unnamed_picture_days": 0})) as store:
        worker = new_worker(store=store)
        send(bus, doorway.tracks[0][:-1])
        worker.work()
        assert b"JFIF" not in bus.hget(keys.passage(doorway.tracks[0][0].track), "evidence")
        send(bus, doorway.tracks[0][-1:])
        worker.work()
        assert [passage.pictures for passage in stored_passages(store)] == [0]


def test_a_person_erased_in_mid_walk_is_not_named(bus, store, new_worker, doorway):
    worker = new_worker()
    send(bus, doorway.tracks[0][:-1])
    worker.work()
    store.erase(store.people.find(doorway.names[0]).id, by="test")
    send(bus, doorway.tracks[0][-1:])
    worker.work()
    assert [(passage.person, passage.pictures) for passage in stored_passages(store)] == [(None, 0)]


def test_a_worker_with_another_model_says_so_and_joins_only_when_the_others_are_gone(bus, neural):
    first = Membership(bus, "alignment", load_engine(load_settings(engine="sift")), 60)
    second = Membership(bus, "recognition", neural, 60)
    first.beat()
    with pytest.raises(ModelError, match=r"model is neural/.*have sift/"):
        second.beat()
    first.leave()
    second.beat()
    assert second.count("recognition") == 1


def test_workers_take_turns_on_one_passage(bus, store, new_worker, doorway):
    for message, worker in zip(doorway.tracks[0], cycle([new_worker(), new_worker()])):
        send(bus, [message])
        worker.work()
        assert not bus.xlen(keys.FACES)
    assert told(store) == named_once(doorway.names[0])


def test_a_message_that_waited_long_tells_alignment_to_hold_back(bus, new_worker, doorway):
    worker = new_worker().worker
    bus.xadd(keys.FACES, {"message": pack(doorway.tracks[0][0])}, id=int((time.time() - 5) * 1000))
    with bus.monitor() as commands:
        worker.step(0)
        assert any(command["command"].startswith(f"SET {keys.BEHIND}") for command in commands.listen())


def test_records_expire_with_no_gateway_running(bus, store, sift):
    walk(store)
    stop = Event()
    with ThreadPoolExecutor() as threads:
        threads.submit(recognize, load_settings(retention={"passage_days": 1e-9}), sift, stop)
        try:
            until(lambda: not stored_passages(store))
        finally:
            stop.set()


def beat_for_a_while(worker, monkeypatch):
    monkeypatch.setattr(worker.worker, "_check_orphans_at", 0)
    monkeypatch.setattr("portico.recognition.worker.CHECK_SECONDS", 0)
    for _ in range(orphans.MISSES + 1):
        worker.work()


@pytest.fixture
def named(bus, new_worker, doorway):
    """A worker that has named the first walker, whose closing message has not come."""
    worker = new_worker()
    send(bus, doorway.tracks[0][:-1])
    worker.work()
    return worker


@pytest.mark.parametrize("redis_emptied", [True, False])
def test_a_named_walk_whose_end_was_lost_gets_its_passage(
    bus, store, named, new_worker, doorway, monkeypatch, redis_emptied
):
    if redis_emptied:
        bus.flushall()
    beat_for_a_while(named if redis_emptied else new_worker(), monkeypatch)
    assert told(store) == named_once(doorway.names[0])
    (passage,) = stored_passages(store)
    assert (passage.source, passage.direction, bool(passage.pictures)) == (
        "file",
        "unknown",
        not redis_emptied,
    )


def test_the_last_worker_closes_lost_walks_as_it_stops(bus, store, named, doorway):
    bus.flushall()
    named.work()
    named.worker.finish()
    assert told(store) == named_once(doorway.names[0])


def test_somebody_who_stands_at_the_door_is_not_closed(bus, store, named, doorway, monkeypatch):
    monkeypatch.setattr(orphans, "STATE_LIFE", 0)
    Ownership(bus, "door", "aligner").commit(b"", b"0-0", [], ["another", doorway.tracks[0][0].track])
    beat_for_a_while(named, monkeypatch)
    named.worker.finish()
    assert told(store) == [("identified", doorway.names[0])]


def test_a_walk_whose_closing_message_only_waits_is_not_closed_early(bus, store, named, doorway):
    send(bus, doorway.tracks[0][-1:])
    orphans.Orphans(store, bus).check(misses=1)
    assert bus.xlen(keys.FACES) == 1
    named.work()
    assert told(store) == named_once(doorway.names[0])
    assert stored_passages(store)[0].direction == doorway.tracks[0][-1].direction != "unknown"


def test_another_pipelines_walk_is_left_alone_for_an_hour(
    bus, store, named, new_worker, doorway, monkeypatch
):
    bus.flushall()
    stranger = new_worker()
    beat_for_a_while(stranger, monkeypatch)
    assert stored_passages(store) == []
    monkeypatch.setattr(orphans, "STATE_LIFE", 0)
    stranger.work()
    assert told(store) == named_once(doorway.names[0])


def learned(store, sift):
    return store.baselines.of(BaselineKey(sift.describer.model_hash, "door"))


def walks(doorway, *numbers, source="live", opening="first"):
    """These walkers again, each in a new passage."""
    return [
        replace(message, track=f"{opening}-{place}", source=source, opening=opening)
        for place, number in enumerate(numbers)
        for message in doorway.tracks[number]
    ]


def test_a_passage_teaches_its_camera_once_and_not_about_its_own_person(
    bus, store, new_worker, doorway, sift
):
    send(bus, messages := walks(doorway, 0))
    new_worker().work()
    first = learned(store, sift)
    assert {store.people.get(who).name: sums.count for who, sums in first.items()} == {doorway.names[2]: 1}
    bus.delete(keys.passage(messages[0].track))  # so that it is decided again
    send(bus, messages)
    new_worker().work()
    assert learned(store, sift) == first


def test_a_recording_learns_in_a_copy_of_its_own(bus, store, new_worker, doorway, sift):
    send(bus, walks(doorway, 1))
    new_worker().work()
    live = learned(store, sift)
    send(bus, walks(doorway, 1, source="file", opening="replay"))
    new_worker().work()
    copy = store.baselines.of(BaselineKey(sift.describer.model_hash, "door", "file/replay"))
    assert learned(store, sift) == live
    assert live and {who: round(copy[who].count) for who in live} == dict.fromkeys(live, 2)


def test_a_passage_keeps_the_baselines_of_its_start(bus, store, new_worker, doorway, sift):
    first, *rest = walks(doorway, 0)
    worker, view = new_worker(), BaselineKey(sift.describer.model_hash, "door")
    send(bus, [first])
    worker.work()
    for _ in range(50):
        store.baselines.teach(view, {store.people.find(doorway.names[0]).id: Residual(0, 2)})
    send(bus, [*rest, *walks(doorway, 0, opening="later")])
    until(lambda: worker.work() or not bus.xlen(keys.FACES))
    earlier, later = sorted(stored_passages(store), key=lambda passage: passage.seq)
    assert later.decision.threshold > earlier.decision.threshold + 1


def test_a_passage_waits_for_the_end_of_an_earlier_one_that_a_dead_worker_took(
    bus, store, new_worker, doorway
):
    patient = new_worker()
    *updates, closing = walks(doorway, 1)
    send(bus, updates)
    patient.work()
    elsewhere = [replace(message, camera="yard") for message in walks(doorway, 2, opening="yard")]
    send(bus, [closing, *walks(doorway, 0, opening="later"), *elsewhere])
    faces.read_faces(bus, 0)
    patient.work()
    assert told(store) == named_once(doorway.names[2])
    successor = new_worker(lease=0.01)
    until(lambda: successor.work() or not bus.xlen(keys.FACES))
    assert told(store)[2:] == [("passage", None), *named_once(doorway.names[0])]
