"""FFmpeg's own V4L2 code on a mock USB camera, and what is asked of AVFoundation and of graphics cards."""

import errno
import os
import subprocess
import sys
from threading import Event

import av
import pytest

from portico.capture import hardware, receiving
from portico.capture.sources import Source
from portico.settings.cameras import Camera
from tests.support.needs import ROOT, program
from tests.support.videos import walk, write_video

# In a process of its own, since the fault is a crash. Frames are decoded only after the device is closed.
READER = """
import gc, sys, threading
from portico.capture import live
from portico.capture.sources import Source
from portico.errors import UnavailableError
from portico.settings.cameras import Camera

live.Turn.admit = lambda *_, **__: True  # a busy machine sheds nothing
for _ in range(3):
    frames, source = [], Source("door", "device", sys.argv[1], Camera(read_timeout=60))
    try:
        frames.extend(live.Connection(source, threading.Event(), print).frames())
    except UnavailableError as error:
        levels = {int(raw.decode().to_ndarray()[0, 0]) for raw in frames}
        print(len(frames), levels, error)
    gc.collect()
"""


@pytest.fixture
def unplugged_after(tmp_path):
    """What each of three connections to the mock device gave."""
    if sys.platform != "linux":
        pytest.skip("V4L2 is Linux's")
    driver, device = tmp_path / "driver.so", tmp_path / "video0"
    code = ROOT / "tests/support/usb_camera.c"
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", driver, code], check=True)
    device.write_bytes(bytes([77, 128]) * 2**22)

    def read(frames):
        # The last has freed memory overwritten, so that any use of it shows.
        variables = os.environ | {"LD_PRELOAD": str(driver), "FRAMES": str(frames), "MALLOC_PERTURB_": "165"}
        done = subprocess.run(
            [sys.executable, "-c", READER, device], env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return read


def test_unplugging_a_camera_is_an_outage_and_a_wait_for_a_frame_is_none(unplugged_after):
    connections = unplugged_after(20)
    assert len(connections) == 3
    for line in connections:
        count, levels, reason = line.split(maxsplit=2)
        assert int(count) >= 18 and levels == "{77}" and "was unplugged" in reason


@pytest.mark.parametrize(
    ("takes", "options", "asked"),
    [("30", {}, ["30"]), ("25", {}, ["30", "30000/1001", "25"]), ("10", {"framerate": "10"}, ["10"])],
)
def test_a_macs_camera_is_asked_for_a_rate_that_it_has(tmp_path, monkeypatch, takes, options, asked):
    clip, really_open, rates = write_video(tmp_path / "a.mp4", walk(3)), av.open, []

    def open_as_avfoundation(*_, options, **__):
        rates.append(options.get("framerate", "30000/1001"))
        if rates[-1] != takes:
            raise av.error.OSError(errno.EIO, "Input/output error")
        return really_open(str(clip))

    monkeypatch.setattr(av, "open", open_as_avfoundation)
    monkeypatch.setattr(sys, "platform", "darwin")
    source = Source("door", "device", "0", Camera(ffmpeg_options=options))
    assert len(list(receiving.PacketReceiver(source, Event()).packets())) == 3
    assert rates == asked


def test_a_hardware_decoder_is_named_in_any_case(monkeypatch):
    built_in = av.Codec("h264", "r").hardware_configs[0].device_type.name
    assert "found no device" in hardware.hardware_advice(built_in.upper())
    asked = []
    monkeypatch.setattr(hardware, "HWAccel", asked.append)
    hardware.hardware_for(Camera(hardware_decoder=built_in.upper()))
    assert asked == [built_in]
