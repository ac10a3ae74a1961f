"""The worker on live cameras that fail in each way, with a real Redis."""

import base64
import logging
import signal
import socket
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from prometheus_client import REGISTRY

from portico.bus import keys
from portico.bus.cameras import camera_states, mirror_zones
from portico.bus.messages import End, Frame, FromCapture, Tick
from portico.capture import freezing, live, receiving, worker
from portico.capture.decoding import Decoder
from portico.capture.sources import parse_sources
from portico.capture.stage import CaptureStage
from portico.packing import unpack
from portico.settings import Settings
from portico.settings.cameras import Camera
from tests.support.videos import coloured, noisy_room, room, walk, with_face, write_video
from tests.support.waiting import until


class Capturing:
    def __init__(self, bus, urls, settings):
        self.bus, self.stop, self.cursors = bus, threading.Event(), {}
        cameras = {name: Camera(source=url, **settings) for name, url in urls.items()}
        self.thread = threading.Thread(
            target=worker.capture, args=[parse_sources([], cameras), Settings(), self.stop]
        )
        self.thread.start()

    def next(self, kind=Frame, camera="door", where=lambda _: True, seconds=60):
        """The next such message after the one returned last."""

        def find():
            for entry, fields in self.bus.xrange(keys.frames(camera), self.cursors.get(camera, "-")):
                self.cursors[camera], message = b"(" + entry, unpack(fields[b"live"], FromCapture)
                if isinstance(message, kind) and where(message):
                    return message
            return None

        return until(find, seconds)

    def state(self, status, camera="door"):
        states = lambda: (s for s in camera_states(self.bus) if (s.camera, s.status) == (camera, status))  # noqa: E731
        return until(lambda: next(states(), None))


@pytest.fixture
def capturing(bus, rtsp_camera, mjpeg_camera):
    """`capturing(url, other_name=url, settings={...})`. It stops before the cameras do."""
    started = []

    def start(door, settings=None, **others):
        started.append(Capturing(bus, {"door": door, **others}, {"read_timeout": 2} | (settings or {})))
        return started[-1]

    yield start
    for capture in started:
        capture.stop.set()
        capture.thread.join()


@pytest.fixture(params=["rtsp", "mjpeg"])
def any_camera(request):
    return request.getfixturevalue(f"{request.param}_camera")


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"portico_{name}", {"camera": "door", **labels}) or 0


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_rtsp_arrives_on_the_hosts_clock_with_its_state(capturing, rtsp_camera, codec):
    capture = capturing(rtsp_camera(codec=codec).url)
    frame = capture.next()
    assert (frame.source, frame.luma.shape) == ("live", (240, 320))
    assert 0 <= frame.sent_at - frame.at <= 0.26 and abs(time.time() - frame.at) < 30
    state = capture.state("up")
    assert (state.width, state.height, metric("camera_up")) == (320, 240, 1)


@pytest.mark.slow
def test_the_frame_rate_is_measured_since_mjpeg_states_none(capturing, mjpeg_camera):
    capture = capturing(mjpeg_camera().url)
    assert until(lambda: capture.state("up").fps) == pytest.approx(15, abs=3)


def test_night_mode_and_a_new_resolution_need_no_reconnection(capturing, any_camera):
    camera = any_camera([coloured(picture) for picture in walk()])
    capture = capturing(camera.url, {"read_timeout": 20})
    day = capture.next()
    camera.pictures = walk()
    night = capture.next(where=lambda frame: frame.chroma is None)
    camera.pictures = walk(30, 640, 360)
    larger = capture.next(where=lambda frame: frame.luma.shape == (360, 640))
    assert day.chroma is not None
    assert day.opening == night.opening == larger.opening


def test_a_jump_in_the_cameras_timestamps_does_not_move_time(capturing, rtsp_camera):
    camera = rtsp_camera()
    capture = capturing(camera.url, {"read_timeout": 20})
    capture.next()
    camera.jump, jumped_at = 3600, time.time()
    sent = [capture.next(where=lambda frame: frame.sent_at > jumped_at) for _ in range(6)]
    assert all(0 <= frame.sent_at - frame.at <= 0.26 for frame in sent)
    assert (np.diff([frame.at for frame in sent]) > 0).all()


def test_setting_the_hosts_clock_back_does_not_blind_a_camera(capturing, rtsp_camera, monkeypatch):
    capture = capturing(rtsp_camera().url)
    before = capture.next()
    monkeypatch.setattr(
        live, "time", SimpleNamespace(time=lambda: time.time() - 3600, monotonic=time.monotonic)
    )
    assert capture.next(where=lambda frame: frame.at < before.at).opening != before.opening


def test_a_server_that_dies_is_an_outage_that_ends_when_it_is_back(capturing, rtsp_camera, bus):
    camera = rtsp_camera()
    capture = capturing(camera.url, {"read_timeout": 20})
    before = capture.next()
    camera.server.stop()
    end = capture.next(End)
    assert end.opening == before.opening and "the stream ended" in end.reason
    until(lambda: "refused" in capture.state("down").reason and metric("camera_up") == 0)
    camera.server.start()
    assert capture.next().opening != before.opening
    assert capture.state("up").last_fault


def test_a_frozen_server_is_noticed_and_leaves_other_cameras_alone(capturing, rtsp_camera, mjpeg_camera):
    camera = rtsp_camera()
    capture = capturing(camera.url, hall=mjpeg_camera().url)
    capture.next()
    camera.server.process.send_signal(signal.SIGSTOP)
    end = capture.next(End)
    assert "no picture came in time" in end.reason
    capture.next(camera="hall", where=lambda frame: frame.at > end.sent_at + 1)
    camera.server.process.send_signal(signal.SIGCONT)
    capture.next()


@pytest.mark.parametrize(("fault", "reason"), [("frozen", "no picture"), ("damaged", "damaged data")])
@pytest.mark.slow
def test_a_camera_that_stalls_or_sends_rubbish_is_down_until_it_mends(capturing, any_camera, fault, reason):
    camera = any_camera()
    capture = capturing(camera.url)
    capture.next()
    setattr(camera, fault, True)
    assert reason in capture.next(End).reason
    setattr(camera, fault, False)
    capture.next()


def test_a_stream_that_ends_quietly_is_tried_again_ever_more_slowly(capturing, mjpeg_camera):
    camera = mjpeg_camera()
    capture = capturing(camera.url)
    capture.next()
    camera.hang_up = True
    assert "hung up" in capture.next(End).reason
    until(lambda: len(camera.calls) >= 4)
    assert (np.diff(camera.calls[1:4]) >= [1, 2]).all()


@pytest.mark.slow
def test_cameras_that_take_forty_seconds_to_start_are_waited_for(capturing, rtsp_camera, mjpeg_camera, bus):
    mute, pictureless, slow = rtsp_camera(), rtsp_camera(), mjpeg_camera()
    mute.server.process.send_signal(signal.SIGSTOP)
    pictureless.frozen, slow.delay = True, 40
    capture = capturing(slow.url, mute=mute.url, pictureless=pictureless.url, hall=mjpeg_camera().url)
    capture.next(camera="hall", seconds=30)
    capture.next(seconds=100)
    mute.server.process.send_signal(signal.SIGCONT)
    pictureless.frozen = False
    capture.next(camera="mute")
    capture.next(camera="pictureless")
    assert len(slow.calls) == 1


@pytest.mark.parametrize("password", ["p@ss#w%rd/1", "50%41+ä"])
def test_a_password_works_as_it_is_typed(capturing, any_camera, password):
    assert capturing(any_camera(password=password).url).next()


def test_a_colon_in_a_password_reaches_the_camera(capturing):
    """Read off the wire, since mediamtx takes no such password."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        capturing(f"rtsp://viewer:a:b@c:d@127.0.0.1:{server.getsockname()[1]}/door")
        with server.accept()[0] as client:
            client.recv(4096)
            client.sendall(b'RTSP/1.0 401 No\r\nCSeq: 1\r\nWWW-Authenticate: Basic realm="camera"\r\n\r\n')
            assert base64.b64encode(b"viewer:a:b@c:d") in client.recv(4096)


def test_a_password_works_percent_encoded(capturing, any_camera):
    assert capturing(any_camera(password="a@b/c").url.replace("a@b/c", "a%40b%2Fc")).next()


def test_a_wrong_password_is_named_and_never_shown(capturing, any_camera, caplog, capfd, bus):
    caplog.set_level(logging.DEBUG)
    state = capturing(any_camera(password="other").url.replace("other", "hunter2")).state("down")
    assert "it refused the user name or password" in state.reason
    until(lambda: state.reason in caplog.text)
    seen = [caplog.text, capfd.readouterr(), list(REGISTRY.collect()), camera_states(bus)]
    assert "hunter2" not in str(seen)


def test_a_refused_password_is_not_tried_again_soon(capturing, mjpeg_camera):
    locking, other = mjpeg_camera(password="other"), mjpeg_camera()
    other.hang_up = True
    capturing(locking.url.replace("other", "wrong"), hall=other.url).state("down")
    until(lambda: len(other.calls) >= 4)
    assert len(locking.calls) == 3  # the login, and on each side of it a request with no password


def test_a_recording_behind_a_url_is_not_played_over_and_over(capturing, mjpeg_camera, tmp_path):
    camera = mjpeg_camera()
    camera.file = write_video(tmp_path / "a.mkv", walk()).read_bytes()
    assert "a recording and not a camera" in capturing(camera.url).state("down").reason


def test_a_missing_hardware_decoder_is_logged_once_and_is_part_of_the_state(capturing, mjpeg_camera, caplog):
    camera = mjpeg_camera()
    capture = capturing(camera.url, {"hardware_decoder": "vaapi"})
    (words,) = capture.state("up").advice
    camera.hang_up = True
    capture.next(End)
    camera.hang_up = False
    capture.next()
    assert words.startswith("The CPU decodes") and caplog.text.count(words) == 1


def test_a_device_that_is_not_plugged_in_is_down(capturing):
    assert "not plugged in" in capturing("/dev/v4l/by-id/no-such-camera").state("down").reason


def test_an_unforeseen_error_in_the_receiving_thread_is_logged(capturing, mjpeg_camera, monkeypatch, caplog):
    monkeypatch.setattr(receiving, "Decoder", lambda *_: 1 / 0)
    assert "could not be read" in capturing(mjpeg_camera().url).state("down").reason
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.slow
def test_an_unforeseen_error_in_a_file_is_logged_while_cameras_go_on(
    capturing, mjpeg_camera, monkeypatch, caplog
):
    monkeypatch.setattr(worker, "open_recording", lambda _: 1 / 0)
    capture = capturing(mjpeg_camera().url, hall="hall.mp4")
    until(lambda: "ZeroDivisionError" in caplog.text)
    assert capture.next()


@pytest.mark.slow
def test_overload_sheds_frames_and_builds_no_lag(capturing, any_camera, monkeypatch):
    process, lags = CaptureStage.process, []

    def slowly(stage, raw, wanted):
        lags.append(time.time() - raw.read_at)
        time.sleep(0.2)  # a third of the camera's speed
        return process(stage, raw, wanted)

    monkeypatch.setattr(CaptureStage, "process", slowly)
    before = metric("frames_dropped_total", reason="overload")
    capture = capturing(any_camera().url)
    first = capture.next()
    assert capture.next(where=lambda frame: frame.at > first.at + 4).opening == first.opening
    assert max(lags) < 5  # it would reach 8 s
    assert metric("frames_dropped_total", reason="overload") - before >= 15
    until(lambda: "cannot keep up" in str(capture.state("up").problem))


@pytest.mark.slow
def test_a_camera_that_repeats_one_frame_is_down_until_its_picture_moves(capturing, any_camera, monkeypatch):
    monkeypatch.setattr(freezing, "_SECONDS", 1)
    camera = any_camera([room()])
    capture = capturing(camera.url, {"read_timeout": 20})
    assert capture.state("down").reason == freezing.FROZEN
    camera.pictures = walk()
    assert capture.state("up").last_fault == freezing.FROZEN


def test_a_watched_still_room_is_refreshed_under_the_stored_zone(capturing, mjpeg_camera, bus):
    capture, zone = capturing(mjpeg_camera([room()]).url), ((0, 0), (1, 0), (1, 1))
    capture.next()
    mirror_zones(bus, {"door": zone})
    bus.set(keys.watched("door"), 1)
    assert capture.next(where=lambda frame: not frame.changed and frame.watch.zone == zone)


def calm_room():
    """Steady from key frame to key frame, though no two of those in a row are the same."""
    return [room()] * 15 + [room() + 1] * 15


def await_standby():
    before = metric("frames_undecoded_total")
    until(lambda: metric("frames_undecoded_total") > before + 20, 60)


@pytest.mark.slow
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_an_undecoded_camera_is_still_watched(capturing, rtsp_camera, bus, codec):
    camera = rtsp_camera(calm_room(), codec)
    capture = capturing(camera.url)
    first = capture.next()
    await_standby()
    since = time.time()
    ticks = [capture.next(Tick, where=lambda tick: tick.sent_at > since) for _ in range(4)]
    assert (np.diff([tick.at for tick in ticks]) >= 0).all()
    state = capture.state("up")
    assert state.fps == pytest.approx(15, abs=3) and state.problem.part == "alignment"  # none runs here

    camera.pictures = walk()
    walker = capture.next(where=lambda frame: frame.changed)
    assert walker.opening == first.opening and walker.at > ticks[-1].at

    camera.pictures = calm_room()
    await_standby()
    since = time.time()
    bus.set(keys.watched("door"), 1)
    capture.next(where=lambda frame: frame.at > since)
    bus.delete(keys.watched("door"))

    await_standby()
    camera.damaged = True
    assert "damaged data" in capture.next(End).reason


@pytest.mark.slow
def test_an_undecoded_camera_is_found_frozen_and_found_silent(capturing, rtsp_camera, monkeypatch):
    monkeypatch.setattr(freezing, "_SECONDS", 2)
    camera = rtsp_camera(calm_room())
    capture = capturing(camera.url)
    await_standby()
    camera.pictures = [room()]
    assert capture.state("down").reason == freezing.FROZEN
    camera.frozen = True
    assert "no picture came in time" in capture.next(End).reason


@pytest.mark.slow
def test_the_time_to_decode_what_was_held_sheds_nothing(capturing, rtsp_camera, monkeypatch):
    camera, feed, delays = rtsp_camera(calm_room()), Decoder.feed, [2]
    capture = capturing(camera.url, {"read_timeout": 20})
    capture.next()
    await_standby()
    before = metric("frames_dropped_total", reason="overload")
    monkeypatch.setattr(
        Decoder, "feed", lambda *given: time.sleep(delays.pop() if delays else 0) or feed(*given)
    )
    camera.pictures = walk()
    first = capture.next()
    capture.next(where=lambda frame: frame.at > first.at + 3)
    assert not delays and metric("frames_dropped_total", reason="overload") == before


@pytest.mark.slow
def test_a_substream_watches_for_a_grainy_camera_until_it_fails(capturing, rtsp_camera, caplog):
    grain = noisy_room(37)
    large, small = (
        rtsp_camera(grain),
        rtsp_camera([picture[::2, ::2] for picture in grain], password="hunter2"),
    )
    capture = capturing(large.url, {"substream": small.url})
    capture.next()

    def walk_past():
        since, before = time.time(), (large.pictures, small.pictures)
        large.pictures = [with_face(picture, 5 * step) for step, picture in enumerate(grain)]
        small.pictures = [picture[::2, ::2] for picture in large.pictures]
        capture.next(where=lambda frame: frame.changed and frame.at > since + 0.5)
        large.pictures, small.pictures = before

    before, start = metric("frames_undecoded_total"), time.time()
    capture.next(Tick, where=lambda tick: tick.at > start + 8)
    assert metric("frames_undecoded_total") == before
    walk_past()
    await_standby()
    small.server.stop()
    until(lambda: "the substream of door is down" in caplog.text)
    walk_past()
    assert "hunter2" not in caplog.text and capture.state("up")
