"""An empty door is left undecoded, and gives every walker that decoding all of it gives."""

from functools import cache
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from portico.bus.messages import Frame
from portico.capture import standby
from portico.capture.clips import read_clip
from portico.capture.decoding import Decoder
from portico.capture.raw import RawFrame, undecoded
from portico.capture.recordings import open_recording
from portico.capture.sources import parse_sources
from portico.capture.stage import CaptureStage, watch_of
from portico.capture.standby import Standby
from portico.errors import SettingsError
from portico.packing import pack
from portico.samples import photos
from portico.settings.cameras import Camera
from tests.support.videos import HEIGHT, WIDTH, room, write_video

RATE = 10
X265 = "log-level=none:pools=none:frame-threads=1:scenecut=0:"
H264 = {"preset": "veryfast", "tune": "psnr", "crf": "23", "bf": "0", "sc_threshold": "0"}
CONSTANT = H264 | {"crf": "-1", "b": "200k", "maxrate": "200k", "bufsize": "200k"}
STEADY = {
    "h264": H264,
    "b-frames": H264 | {"bf": "3"},
    "open gop": H264 | {"bf": "3", "x264-params": "open-gop=1:b-adapt=0"},
    "h265": {"codec": "libx265", "x265-params": X265 + "bframes=0"},
    "h265 open gop": {"codec": "libx265", "tune": "psnr", "x265-params": X265 + "bframes=3:b-adapt=0"},
}
HIDING = {  # with the grain's standard deviation
    "grain": (H264, 6),
    "constant bitrate": (CONSTANT, 2),
    "tight bitrate": (CONSTANT | {"tune": "zerolatency", "bufsize": "25k"}, 2),
    "padded bitrate": (CONSTANT | {"b": "2M", "maxrate": "2M", "nal-hrd": "cbr", "tune": "zerolatency"}, 0),
}


@cache
def door():
    detail = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 25, (HEIGHT, WIDTH)), (0, 0), 2)
    return (room() + detail).astype(np.uint8)


def wait(seconds):
    return [door()] * round(seconds * RATE)


def visit(seconds, start, end):
    """The smallest face that makes a passage, with no body. It may hang over the left edge."""
    face, pictures = cv2.resize(photos()[0, 0], (40, 53), interpolation=cv2.INTER_AREA), []
    for x in np.linspace(start, end, round(seconds * RATE)).astype(int):
        pictures.append(door().copy())
        pictures[-1][100:153, max(x, 0) : x + 40] = face[:, max(-x, 0) :]
    return pictures


def grainy(pictures, sigma):
    noise = np.random.default_rng(1).normal(0, sigma, (2 * HEIGHT, 2 * WIDTH)).round().astype(np.int16)
    corners = np.random.default_rng(2).integers(0, (HEIGHT, WIDTH), (len(pictures), 2))
    return [
        cv2.add(picture, noise[y : y + HEIGHT, x : x + WIDTH], dtype=cv2.CV_8U)
        for picture, (y, x) in zip(pictures, corners, strict=True)
    ]


def day():
    """With key frames 4 s apart, one walker creeps in, and two come and go in between."""
    creeping, darting, peeping = visit(8, -39, 30), visit(1, 100, 160), visit(1, -39, 0) + visit(1, 0, -39)
    return wait(25) + darting + wait(23) + peeping + wait(23) + creeping + wait(2)


def record(path, pictures, seconds=4, **encoding):
    return write_video(path, pictures, rate=RATE, g=str(round(seconds * RATE)), **(encoding or H264))


def played(clip, **settings):
    """The frames with motion, and the seconds at which a frame was left undecoded."""
    (source,) = parse_sources([f"door={clip}"], {"door": Camera(**settings)})
    stage = CaptureStage("door", source.camera, watch_of(source.camera), "file")
    recording = open_recording(source)
    raws = [(raw, stage.process(raw)) for raw in recording.frames(0, stage=stage)]
    assert not recording.flaw
    assert [raw.at for raw, _ in raws] == pytest.approx(np.arange(len(raws)) / RATE, abs=0.01)
    moving = [message for _, message in raws[1:] if isinstance(message, Frame) and message.changed]
    return moving, [raw.at for raw, _ in raws if raw.decode is undecoded]


def assert_nobody_is_lost(clip, visits, **settings):
    """Gives the seconds at which a frame was left undecoded."""
    (whole, none), (moving, left) = played(clip, standby=False), played(clip, **settings)
    seen = {frame.index: frame for frame in moving}
    for start, end in visits:
        wanted = [frame for frame in whole if start <= frame.at < end]
        found = [frame for frame in wanted if frame.index in seen]
        assert not any(start + 0.3 < at < end - 0.3 for at in left)
        assert len(found) >= max(0.7 * len(wanted), 3)  # a creeping face trips the gate now or a frame later
        assert all(np.array_equal(frame.luma, seen[frame.index].luma) for frame in found)
    assert not none
    return left


VISITS = [(25, 26), (49, 51), (75, 82)]


@pytest.mark.parametrize(
    "encoding", [pytest.param(name, marks=[pytest.mark.slow] * ("h265" in name)) for name in STEADY]
)
def test_a_steady_stream_is_left_undecoded_between_walkers(tmp_path, encoding):
    left = assert_nobody_is_lost(record(tmp_path / "a.mp4", grainy(day(), 1), **STEADY[encoding]), VISITS)
    assert all(any(start - 8 < at < start for at in left) for start, _ in VISITS)


@pytest.mark.slow
@pytest.mark.parametrize("kind", HIDING)
def test_where_sizes_could_hide_a_walker_everything_is_decoded(tmp_path, kind):
    encoding, sigma = HIDING[kind]
    clip = record(tmp_path / "a.mkv", grainy(day()[:520], sigma), **encoding)
    assert assert_nobody_is_lost(clip, VISITS[:2]) == []


@pytest.mark.slow
def test_a_long_wait_is_hardly_decoded_and_gives_the_same_each_time(tmp_path):
    clip = record(tmp_path / "a.ts", wait(180.5) + visit(1, 100, 160) + wait(1), seconds=2)
    assert len(assert_nobody_is_lost(clip, [(180.5, 181.5)])) > 0.88 * 1800
    first, second = ([replace(message, opening="", sent_at=0) for message in read_clip(clip)] for _ in "12")
    assert list(map(pack, first)) == list(map(pack, second))
    assert max(np.diff([message.at for message in first])) < 2.3


def test_trust_ends_at_nightfall_and_returns_by_day(tmp_path):
    night = wait(9) + visit(1, 100, 160) + wait(10)
    dusk = [cv2.addWeighted(door(), 1 - step / 200, door(), 0, 0) for step in range(100)]
    nights = grainy([picture // 2 for picture in night], 6)
    clip = record(tmp_path / "a.mp4", wait(20) + dusk + nights + wait(24), seconds=2)
    left = assert_nobody_is_lost(clip, [(39, 40)])
    assert min(left) < 20 and max(left) > 60 and not any(30 <= at < 50 for at in left)


def test_a_patch_of_sun_that_grows_slowly_is_no_motion_from_key_frames_either(tmp_path):
    patch = np.zeros_like(door())
    patch[40:160, 20:120] = 1
    clip = record(tmp_path / "a.mp4", [door() + patch * (step // 12) for step in range(500)], seconds=2)
    moving, left = played(clip, shortest_visit=2)
    assert not moving and len(left) > 350


def test_somebody_who_stands_still_stays_in_view(tmp_path):
    clip = record(tmp_path / "a.mp4", wait(15) + visit(20, 100, 100) + wait(1), seconds=2)
    sent = [message.at for message in read_clip(clip) if isinstance(message, Frame)]
    assert sent[1] == pytest.approx(15, abs=0.2) and max(np.diff(sent[1:])) < 1.1 and sent[-1] > 34


def test_a_recording_that_ends_between_key_frames_loses_nobody(tmp_path):
    clip = record(tmp_path / "a.mp4", grainy(wait(10.5) + visit(1, 100, 160), 6), seconds=2)
    assert assert_nobody_is_lost(clip, [(10.5, 11.5)], shortest_visit=2)


@pytest.mark.parametrize(("shortest_visit", "is_left"), [(2, True), (1.5, False)])
def test_key_frames_alone_serve_where_nobody_can_pass_between_them(tmp_path, shortest_visit, is_left):
    clip = record(tmp_path / "a.mp4", grainy(wait(12.5) + visit(2, 100, 200) + wait(3), 6), seconds=2)
    assert bool(assert_nobody_is_lost(clip, [(12.5, 14.5)], shortest_visit=shortest_visit)) == is_left


@pytest.mark.parametrize(
    "encoding", [H264 | {"seconds": 6}, H264 | {"seconds": 2, "intra-refresh": "1"}, {"codec": "mpeg4"}]
)
def test_rare_key_frames_gradual_refresh_and_other_codecs_are_decoded(tmp_path, encoding):
    clip = record(tmp_path / "a.mkv", wait(40) + visit(1, 100, 160), **encoding)
    assert assert_nobody_is_lost(clip, [(40, 41)]) == []


@pytest.mark.parametrize(("limit", "value"), [("_MOST_PACKETS", 10), ("_MOST_BYTES", 1000)])
def test_what_is_held_is_bounded(tmp_path, monkeypatch, limit, value):
    clip = record(tmp_path / "a.mp4", wait(20), seconds=2)
    assert played(clip)[1]
    monkeypatch.setattr(standby, limit, value)
    assert played(clip)[1] == []


def played_with(clip, sign_at):
    """`sign_at(seconds)` gives the substream's `is_clear` and `stirs`. The result is as from `played`."""
    (source,), sign = parse_sources([str(clip)], {}), SimpleNamespace()
    stage, moving, left = CaptureStage("door", source.camera, watch_of(source.camera), "live"), [], []
    with av.open(str(clip)) as container:
        waiting = Standby(Decoder(container, source), stage, sign)
        for number, packet in enumerate(container.demux()):
            sign.is_clear, sign.stirs = sign_at(number / RATE)
            for index, at, decode, _ in waiting.feed(packet, number):
                message = stage.process(RawFrame(index, at, 0, decode))
                moving += [at] * (isinstance(message, Frame) and bool(message.changed))
                left += [at] * (decode is undecoded)
    return moving, left


@pytest.fixture(scope="module")
def grainy_walks(tmp_path_factory):
    """A walker at 12.5 s and every 14 s after. The second is in view at a key frame, and no other is."""
    short, long = wait(12.5) + visit(1, 100, 160) + wait(0.5), wait(12.5) + visit(1.5, 100, 160)
    pictures = short + long + visit(1, 160, 200) + short[RATE:] + short * 3
    return record(tmp_path_factory.mktemp("walks") / "a.mp4", grainy(pictures, 6), seconds=2)


def test_a_substream_is_trusted_once_it_has_told_of_a_walker_and_while_it_is_up(grainy_walks):
    moving, left = played_with(grainy_walks, lambda at: (not 49 < at < 60, at % 14 > 12.7))
    assert {int(at // 14) for at in moving if 12.5 <= at % 14 < 13.5} == set(range(6))
    assert {int(at // 14) for at in left} == {1, 2, 4, 5}


def test_a_substream_of_another_place_is_never_trusted(grainy_walks):
    assert played_with(grainy_walks, lambda _: (True, False))[1] == []


def test_a_sign_that_missed_somebody_has_to_prove_itself_three_times(grainy_walks):
    moving, left = played_with(grainy_walks, lambda at: (True, at % 14 > 12.7 and not 14 < at < 28))
    assert min(at for at in moving if at > 20) == pytest.approx(26.5, abs=0.2)
    assert {int(at // 14) for at in left} == {1, 5}


def test_a_substream_must_be_a_url_and_serves_only_a_live_camera():
    cameras = {"door": Camera(source="rtsp://127.0.0.1/1", substream="viewer:hunter2@127.0.0.1/2")}
    with pytest.raises(SettingsError, match=r"^the substream of door must be an RTSP or HTTP URL$"):
        parse_sources([], cameras)
    assert parse_sources(["door=monday.mp4"], cameras)[0].substream is None
