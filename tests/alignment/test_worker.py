"""The worker around a stage that only lists its frames, so that any frame lost or repeated shows."""

import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from threading import Event, Thread
from typing import ClassVar

import cv2
import numpy as np
import pytest

from portico.alignment import camera as camera_module
from portico.alignment import worker as worker_module
from portico.alignment.worker import AlignmentWorker
from portico.bus import keys
from portico.bus.cameras import watch_preview
from portico.bus.loop import consume
from portico.bus.membership import Membership
from portico.bus.messages import End, Frame, Sighting, TrackClosed
from portico.packing import pack, unpack
from portico.vision.geometry import Box
from tests.support.bus import dead_letters, end, frame, open_feed
from tests.support.waiting import until


class ListingStage:
    poison: ClassVar = set()
    seen: ClassVar = []

    def __init__(self, engine, checkpoint=None):
        self.frames = unpack(checkpoint, list[int]) if checkpoint else []
        self.alignments = Counter()

    def process(self, message, settled=()):
        if isinstance(message, Frame):
            self.frames.append(message.index)
            if message.index in self.poison:
                raise ValueError("a bad frame")
            self.seen.append(set(settled))
        elif isinstance(message, End) and self.frames:
            sightings, self.frames = tuple(Sighting(index, (0, 0, 1, 1), None) for index in self.frames), []
            header = {"camera": message.camera, "opening": "", "at": 0, "source": "live"}
            track = {"track": "track", "number": 0, "started_at": 0, "ended_at": 0, "faces": ()}
            return [TrackClosed(**header, **track, direction="in", face_width=1, sightings=sightings)]
        return []

    def checkpoint(self):
        return pack(self.frames)

    @property
    def open_tracks(self):
        return {"track": Box(4, 4, 8, 8)} if self.frames else {}

    tracks_in_view = open_tracks


@pytest.fixture
def aligning(bus, sift, monkeypatch):
    """`with aligning():` runs one worker in a thread."""
    monkeypatch.setattr(camera_module, "AlignmentStage", ListingStage)
    monkeypatch.setattr(ListingStage, "seen", [])

    @contextmanager
    def run():
        stop, membership = Event(), Membership(bus, "alignment", sift, lease=1)
        thread = Thread(target=consume, args=[AlignmentWorker(bus, sift, membership), membership, stop])
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    return run


def closed_tracks(bus):
    tracks = [unpack(fields[b"message"], TrackClosed) for _, fields in bus.xrange(keys.FACES)]
    return [[sighting.frame for sighting in track.sightings] for track in tracks]


def send(bus, *messages):
    """As a file's, so that a busy machine makes none of them late."""
    for message in messages:
        bus.xadd(keys.frames(message.camera), {"file": pack(message)})


def test_frames_are_read_after_the_clock_was_set_back(bus, aligning):
    with open_feed(bus), aligning():
        bus.xadd(keys.frames("door"), {"file": pack(frame(0))}, f"{int(time.time() + 400 * 86400)}000-0")
        until(lambda: not bus.exists(keys.frames("door")))  # or its next entries would never age
        send(bus, frame(1), end())
        until(lambda: closed_tracks(bus) == [[0, 1]])


def test_faces_age_again_after_the_clock_was_set_back(bus, sift):
    bus.xdel(keys.FACES, bus.xadd(keys.FACES, {"message": b""}, f"{int(time.time() + 400 * 86400)}000-0"))
    pulse = Membership(bus, "alignment", sift, lease=1).beat()
    assert abs(pulse.age(bus.xadd(keys.FACES, {"message": b""}))) < 3600


def test_cameras_move_with_their_open_tracks_when_a_worker_joins_and_leaves(bus, aligning):
    def send_to_all(index):
        send(bus, *(frame(index, camera) for camera in "abcd"))
        until(lambda: len(ListingStage.seen) >= 4 * (index + 1))

    def shares():
        return sorted(Counter(bus.hvals(keys.OWNERS)).values())

    with ExitStack() as stack, aligning():
        for camera in "abcd":
            stack.enter_context(open_feed(bus, camera))
        send_to_all(0)
        with aligning():
            until(lambda: shares() == [2, 2])
            send_to_all(1)
        until(lambda: shares() == [4])
        send_to_all(2)
        assert closed_tracks(bus) == []
    assert closed_tracks(bus) == [[0, 1, 2]] * 4  # closed by the last worker, as it stopped


def test_tracks_close_when_a_camera_falls_silent(bus, aligning, monkeypatch):
    monkeypatch.setattr(camera_module, "SILENCE", 0.3)
    with aligning(), open_feed(bus):
        send(bus, frame(0))
        assert until(lambda: closed_tracks(bus)) == [[0]]


def test_a_slow_file_keeps_its_tracks_until_its_capture_worker_is_gone(bus, aligning, monkeypatch):
    monkeypatch.setattr(camera_module, "SILENCE", 0.1)
    with aligning():
        with open_feed(bus), open_feed(bus, "live"):
            send(bus, frame(0, source="file"), frame(7, "live"))
            until(lambda: closed_tracks(bus))
            send(bus, frame(1, source="file"))
        until(lambda: closed_tracks(bus) == [[7], [0, 1]])


def test_bad_messages_are_set_aside_with_their_reason_and_the_track_goes_on(bus, aligning, monkeypatch):
    monkeypatch.setattr(ListingStage, "poison", {2})
    with aligning(), open_feed(bus):
        send(bus, frame(0))
        bus.xadd(keys.frames("door"), {"anything": b"\xc1"})
        send(bus, frame(1), frame(2), frame(3), end())
        assert until(lambda: closed_tracks(bus)) == [[0, 1, 3]]
    assert "cannot be decoded" in dead_letters(bus)[0]
    assert dead_letters(bus)[-1] == "camera door: ValueError: a bad frame"


def test_a_frame_on_which_workers_keep_dying_is_set_aside(bus, aligning):
    with open_feed(bus):
        send(bus, frame(0), frame(1), end())
        bus.hset(keys.checkpoint("door"), "tries", 3)
        with aligning():
            assert until(lambda: closed_tracks(bus)) == [[1]]
    assert "a worker died" in dead_letters(bus)[0]


def test_a_backlog_found_on_taking_over_is_worked_through_up_to_15_seconds(bus, aligning):
    with open_feed(bus):
        for index, age in enumerate([30, 12, 8, 4]):
            bus.xadd(keys.frames("door"), {"live": pack(frame(index))}, id=int((time.time() - age) * 1000))
        send(bus, end())
        with aligning():
            assert until(lambda: closed_tracks(bus)) == [[1, 2, 3]]


@pytest.mark.parametrize("cause", ["overloaded", "full"])
def test_frames_wait_while_recognition_cannot_take_more(bus, aligning, monkeypatch, cause):
    monkeypatch.setattr(worker_module, "_MAX_FACES_BYTES", 50_000)
    if cause == "overloaded":
        bus.set(keys.BEHIND, 1)
    for size in [1] * 10 if cause == "overloaded" else [60_000]:
        bus.xadd(keys.FACES, {"message": bytes(size)})
    with open_feed(bus), aligning():
        send(bus, frame(0))
        until(lambda: bus.hlen(keys.OWNERS))
        lease = bus.zrange(keys.workers("alignment"), 0, 0, withscores=True)
        until(lambda: bus.zrange(keys.workers("alignment"), 0, 0, withscores=True) != lease)
        assert not ListingStage.seen
        bus.pipeline().delete(keys.BEHIND).xtrim(keys.FACES, 0, approximate=False).execute()
        until(lambda: ListingStage.seen)


def test_the_stage_is_told_which_tracks_are_settled(bus, aligning):
    bus.set(keys.settled("track"), 1)
    with open_feed(bus), aligning():
        until(lambda: send(bus, frame(0)) or {"track"} in ListingStage.seen)
    assert ListingStage.seen[0] == set()


def test_a_preview_is_made_only_while_somebody_watches(bus, aligning):
    with open_feed(bus), aligning():
        send(bus, frame(100))
        until(lambda: bus.exists(keys.tracking("door")))
        assert not bus.exists(keys.preview("door"))
        bus.hset(keys.passage("track"), "person", "ada")
        preview = until(lambda: send(bus, frame(100)) or watch_preview(bus, "door"))
    assert cv2.imdecode(np.frombuffer(preview.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).mean() == pytest.approx(
        100
    )
    assert [(track.box, track.person_id) for track in preview.tracks] == [((0.25, 0.25, 0.5, 0.5), "ada")]
