import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from portico.bus import keys
from portico.bus.cameras import camera_states
from portico.bus.messages import End, FromCapture
from portico.packing import unpack
from tests.support.videos import walk, write_video
from tests.support.waiting import until


def sent(bus, camera="door"):
    return [unpack(fields[b"live"], FromCapture) for _, fields in bus.xrange(keys.frames(camera))]


def capture(*arguments):
    command = [sys.executable, "-m", "portico.cli", "capture", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def test_a_file_is_paced_and_dated_and_then_capture_exits(bus, tmp_path):
    clip = write_video(tmp_path / "a.mp4", walk())
    with capture(f"door={clip}", "--realtime", "--start-time", "2026-03-01T09:00Z", "--detail") as process:
        assert process.wait() == 0
    first, *_, last, end = sent(bus)
    assert first.at == pytest.approx(datetime(2026, 3, 1, 9, tzinfo=UTC).timestamp(), abs=1e-3)
    assert last.sent_at - first.sent_at == pytest.approx(last.at - first.at, abs=1e-3)
    assert end.sent_at >= last.sent_at and first.watch.detail and first.source == "file"
    assert [state.status for state in camera_states(bus)] == ["ended"]


def test_a_truncated_file_is_read_with_a_warning(bus, tmp_path):
    clip = write_video(tmp_path / "door.mkv", walk(60))
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 3])
    with capture(clip, "--realtime") as process:
        assert "door.mkv is truncated" in process.stderr.read()
    assert process.returncode == 0 and len(sent(bus)) > 3


def test_a_missing_file_gets_one_line():
    with capture("missing.mp4") as process:
        assert process.stderr.read() == "portico: cannot read missing.mp4: No such file or directory\n"
    assert process.returncode == 1


def test_sigterm_ends_each_stream_even_while_a_camera_is_still_starting(bus, mjpeg_camera):
    slow = mjpeg_camera(password="hunter2")
    slow.delay = 600
    with capture(f"door={mjpeg_camera(password='hunter2').url}", f"slow={slow.url}") as process:
        until(lambda: sent(bus) and slow.calls)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=30) == 0
        log = process.stderr.read()
    assert isinstance(sent(bus)[-1], End)
    assert "door is up" in log and "hunter2" not in log and "Traceback" not in log


def test_with_no_camera_capture_idles_only_if_it_may():
    with capture() as refused, capture("--may-idle") as idle:
        assert "no camera is set" in idle.stderr.readline()
        assert (refused.wait(), idle.poll()) == (2, None)
        idle.send_signal(signal.SIGTERM)
        assert idle.wait(timeout=30) == 0
