"""Timestamps that jump: the times that frames get, and the places that no walk may span."""

import math
from threading import Event

import numpy as np
import pytest

from portico.bus.cameras import mirror_zones
from portico.bus.feed import Feed
from portico.bus.messages import End, Frame
from portico.capture.clips import read_clip
from portico.capture.clock import RecordingClock
from portico.capture.sources import parse_sources
from portico.capture.worker import capture
from portico.settings import Settings
from tests.support.videos import walk, write_video


def dated(stamps, interval=0.1, longest_gap=math.inf):
    """The times, in a list for each stretch between jumps."""
    clock, stretches = RecordingClock(0, interval, longest_gap), {}
    for at, _ in clock.date((stamp, None) for stamp in stamps):
        stretches.setdefault(clock.jumps, []).append(round(at, 3))
    return list(stretches.values())


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        pytest.param([50, 50.1, 3650, 3650.1], [[0, 0.1], [3600, 3600.1]], id="a pause is kept"),
        pytest.param([0, 0.1, 3600], [[0, 0.1], [3600]], id="at the last frame too"),
        pytest.param([0, 60, 120, 120.1], [[0], [60], [120, 120.1]], id="single frames between pauses"),
        pytest.param([50, 50.1, 0, 0.1, 2], [[0, 0.1], [0.2, 0.3, 2.2]], id="a new clock"),
        pytest.param(
            [0, 1, 2, 0, 0.1, 1, 2, 0, 0.1], [[0, 1, 2], [2.1, 2.2, 3.1, 4.1], [4.2, 4.3]], id="joined clips"
        ),
        pytest.param([9, 0, 0.1, 60, 60.1], [[0], [0.1, 0.2], [60.1, 60.2]], id="a pause on a new clock"),
        pytest.param([50, 50.1, 3650, 50.3], [[0, 0.1, 0.2, 0.3]], id="one stamp far ahead"),
        pytest.param([50, 50.1, 53.2, 50.3], [[0, 0.1, 0.2, 0.3]], id="one stamp a little ahead"),
        pytest.param([50, 50.1, 0, 50.3], [[0, 0.1, 0.2, 0.3]], id="one stamp far behind"),
        pytest.param([50, 3650.1, 3650.2, 50.3], [[0], [3600.1, 3600.2], [0.3]], id="ahead for a while"),
        pytest.param([50, 0.1, 0.2, 50.3], [[0], [0.1, 0.2], [0.3]], id="behind for a while"),
        pytest.param([None, None, 7, None, 7.2], [[0, 0.1, 0.2, 0.3, 0.4]], id="missing"),
        pytest.param([7, 7, 7, 7.3], [[0, 0.1, 0.2, 0.3]], id="repeated"),
    ],
)
def test_time_stays_as_true_as_the_timestamps_allow(stamps, times):
    assert dated(stamps) == times


def test_a_format_whose_clock_may_start_anew_keeps_only_short_pauses():
    assert dated([0, 8, 8.1, 3600, 3600.1], longest_gap=10) == [[0], [8, 8.1], [8.2, 8.3]]


@pytest.mark.parametrize("interval", [1, 2, 4])
@pytest.mark.parametrize("stated", [1, 25])
def test_a_slow_recording_has_no_jumps_whatever_rate_it_states(interval, stated):
    stamps = [index * interval for index in range(5)]
    assert dated(stamps, 1 / stated) == [stamps]


@pytest.mark.parametrize("interval", [0.04, 1])
def test_reordered_timestamps_do_not_add_up(interval):
    stamps = [(4 * group + place) * interval for group in range(100) for place in (0, 3, 2, 1)]
    (times,) = dated(stamps, interval)
    assert (np.diff(times) > 0).all()
    assert times[-1] == pytest.approx(400 * interval, abs=3 * interval)


@pytest.mark.parametrize(
    ("name", "jump", "resumes_at"),
    [("a.mkv", 3600, 3601), ("a.mp4", 3600, 3601), ("a.ts", 3600, 1), ("a.ts", -50, 1)],
)
def test_capture_ends_the_walks_at_a_jump_and_loses_no_frame(
    bus, tmp_path, monkeypatch, name, jump, resumes_at
):
    times = [100 + index / 15 + (jump if index >= 15 else 0) for index in range(30)]
    clip, sent = tmp_path / name, []
    if jump > 0:
        write_video(clip, walk(), times=times)
    else:  # no muxer writes that, but joining files does
        halves = (np.s_[:15], np.s_[15:])
        clip.write_bytes(b"".join(write_video(clip, walk()[h], times=times[h]).read_bytes() for h in halves))
    mirror_zones(bus, {})
    monkeypatch.setattr(Feed, "send", lambda _, message: sent.append(message))
    assert capture(parse_sources([str(clip)], {}), Settings(), Event(), start_time=0, every_frame=True)
    assert [type(message) for message in sent] == ([Frame] * 15 + [End]) * 2
    assert [type(message) for message in read_clip(clip, every_frame=True)] == list(map(type, sent))
    assert sent[15].opening == sent[0].opening != sent[16].opening
    assert [sent[15].at, sent[16].at] == pytest.approx([14 / 15, resumes_at], abs=0.04)
