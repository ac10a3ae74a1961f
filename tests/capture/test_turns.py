"""Cameras that take turns at decoding, on a simulated clock."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from portico import fair_share
from portico.capture import pace, turns
from portico.capture.decoding import Decoder
from portico.capture.pace import Pace
from portico.capture.recordings import open_recording
from portico.capture.sources import parse_sources
from portico.capture.turns import Cores, Turn
from tests.support.clock import Clock
from tests.support.videos import walk, write_video
from tests.support.waiting import until

LONG = 600  # seconds that no test waits


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch, fair_share, turns, pace)


def test_no_more_cameras_decode_at_once_than_there_are_cores():
    cores = Cores(2)
    assert [cores.acquire(camera, 0) for camera in "abc"] == [True, True, False]
    cores.release("a", 0, 1)
    assert [cores.acquire(camera, 0) for camera in "ca"] == [True, False]


@pytest.mark.parametrize(
    ("overloaded", "expected"), [(False, ["busiest", "busy", "quiet"]), (True, ["quiet", "busy", "busiest"])]
)
def test_the_oldest_frame_goes_first_until_frames_are_shed(clock, overloaded, expected):
    cores, order = Cores(1), []

    def decode(camera, seconds=0):
        assert cores.acquire(camera, LONG)
        order.append(camera)
        cores.release(camera, seconds, 1)

    for camera, seconds in [("busiest", 3), ("busy", 2.9), ("quiet", 0.1)]:
        decode(camera, seconds)
    clock.sleep(10)
    if overloaded:
        cores.note_shed("busy")
    arrivals, order = order, []
    cores.acquire("other", 0)
    with ThreadPoolExecutor() as threads:
        for camera in arrivals:
            threads.submit(decode, camera)
            until(lambda camera=camera: camera in cores._waiting)
            clock.sleep(0.01)
        cores.release("other", 0, 1)
    assert order == expected


def test_shedding_goes_on_to_the_next_key_frame():
    turn = Turn("door")
    packets = [(0, True), (1.1, False), (0, False), (1.1, True), (0, False), (0, True), (0, False)]
    admitted = [turn.admit(lag, is_keyframe=is_keyframe) for lag, is_keyframe in packets]
    assert admitted == [True, False, False, False, False, True, True]
    assert not turn.admit(0, is_keyframe=False, follows_loss=True)


def played(clip, clock):
    """Each frame, with how long it waited; and the count of those shed."""
    recording, shed = open_recording(*parse_sources([str(clip)], {})), []
    pacer = Pace(Turn("door"), SimpleNamespace(wait=clock.sleep), shed.append)
    frames = [(raw, clock.now - raw.read_at) for raw in pacer.play(recording.frames(0, pacer.admit))]
    assert not recording.flaw
    return frames, sum(shed)


@pytest.mark.parametrize("options", [{}, {"preset": "veryfast", "tune": "film", "bf": "3"}])
@pytest.mark.parametrize("slowness", [1.5, 4])
def test_a_paced_file_that_decodes_too_slowly_still_gives_what_there_is_time_for(
    tmp_path, clock, monkeypatch, slowness, options
):
    pictures, feed = walk() * 10, Decoder.feed
    monkeypatch.setattr(Decoder, "feed", lambda *given: clock.sleep(slowness / 15) or feed(*given))
    frames, shed = played(write_video(tmp_path / "a.mp4", pictures, **options), clock)
    assert clock.elapsed < 22 and max(lag for _, lag in frames) < 1.6
    assert len(pictures) - shed > 0.8 * len(pictures) / slowness
    assert frames[-1][0].at > 17
    for raw, _ in frames:
        shown = (raw.decode().to_ndarray(format="gray"), pictures[round(raw.at * 15)].astype(float))
        assert np.abs(np.subtract(*shown)).mean() < 3


def test_a_paced_file_waits_out_a_pause_and_sheds_nothing_when_its_clock_returns(tmp_path, clock):
    stamps = ([start + index / 10 for index in range(5)] for start in (10, 18.5, 11))
    parts = [
        write_video(tmp_path / "part.ts", walk(5), rate=10, times=times).read_bytes() for times in stamps
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    frames, shed = played(tmp_path / "a.ts", clock)
    assert (len(frames), shed) == (15, 0)
    assert [raw.at for raw, _ in frames[::5]] == pytest.approx([0, 8.5, 1], abs=0.01)
    assert clock.elapsed == pytest.approx(9.3, abs=0.1)
