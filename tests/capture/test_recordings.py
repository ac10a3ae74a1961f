import os
import sys
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from portico.bus.messages import End, Frame
from portico.capture.clips import check_readable, read_clip
from portico.capture.recordings import open_recording
from portico.capture.sources import parse_sources
from portico.errors import InputError
from portico.packing import pack
from portico.settings.cameras import Camera
from tests.support.videos import coloured, room, walk, write_video

WALK = walk()


def frames(path, **options):
    return [message for message in read_clip(path, **options) if isinstance(message, Frame)]


def levels(frame):
    return frame.luma.astype(float) if frame.full_range else (frame.luma - 16.0) * 255 / 219


def advice(path, **settings):
    recording = open_recording(*parse_sources([f"door={path}"], {"door": Camera(**settings)}))
    next(recording.frames(0)).decode()
    return recording.advice


def assert_is_the_walk(path, **settings):
    *sent, end = read_clip(path, Camera(**settings), start=100)
    assert [frame.index for frame in sent] == list(range(0, 30, 2))
    assert [frame.at for frame in sent] == pytest.approx([100 + frame.index / 15 for frame in sent], abs=0.01)
    for frame in sent:
        assert np.abs(levels(frame) - WALK[frame.index]).mean() < 3
        assert frame.chroma is None
    assert isinstance(end, End) and end.reason == ""


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clean.mp4", {}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4", "b": "2M"}),
        ("a.MOV", {}),
        ("a.ts", {}),
        ("b-frames.mp4", {"preset": "veryfast", "tune": "film", "bf": "3"}),
        ("h265.mp4", {"codec": "libx265"}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixels": "yuvj422p", "b": "4M"}),
        ("10 bits.mp4", {"pixels": "yuv420p10le"}),
        ("16-bit grey.mkv", {"codec": "ffv1", "pixels": "gray16le"}),
        ("rgb.mov", {"codec": "png", "pixels": "rgb24"}),
        ("sound first.mp4", {"sound": 4}),
        ("sound first.mkv", {"sound": 4}),
        ("2027-01-02T09:00 100%d 문.mp4", {}),
    ],
)
def test_files_as_people_have_them_give_the_same_frames(tmp_path, monkeypatch, name, options):
    monkeypatch.chdir(tmp_path)
    assert_is_the_walk(write_video(name, WALK, **options))


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phones_rotation_is_applied(tmp_path, degrees):
    stored = [np.rot90(picture, -degrees // 90) for picture in WALK]
    assert_is_the_walk(
        write_video(tmp_path / "a.mov", stored, prepare=lambda s: s.set_display_rotation(degrees))
    )


def test_a_title_in_another_encoding_is_no_obstacle(tmp_path):
    clip = write_video(
        tmp_path / "a.mp4", WALK, prepare=lambda s: s.container.metadata.update(title="Tuer-1")
    )
    assert b"Tuer-1" in clip.read_bytes()
    clip.write_bytes(clip.read_bytes().replace(b"Tuer-1", "Tür -1".encode("latin-1")))
    assert_is_the_walk(clip)


def test_odd_sizes_lose_only_the_odd_edge(tmp_path):
    padded = [np.pad(picture, ((0, 1), (0, 1)), "edge") for picture in WALK]
    assert_is_the_walk(write_video(tmp_path / "a.mkv", padded, codec="ffv1"))


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    squeezed = [cv2.resize(picture, (160, 240), interpolation=cv2.INTER_AREA) for picture in WALK]
    assert_is_the_walk(write_video(tmp_path / "a.mp4", squeezed, prepare=widen))


def test_a_folder_is_read_in_numeric_order_past_clutter(tmp_path):
    for index, picture in enumerate(WALK):
        cv2.imwrite(str(tmp_path / f"{index + 1}.jpg"), np.dstack([picture] * 3))
    for name in (".DS_Store", "._1.jpg", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"clutter")
    assert_is_the_walk(tmp_path)


def test_a_bad_frame_in_a_folder_is_left_out_and_named(tmp_path):
    for index, picture in enumerate(WALK[:5]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), coloured(picture))
    (tmp_path / "2.png").write_bytes(b"")
    *sent, end = read_clip(tmp_path)
    assert [frame.index for frame in sent] == [0, 4]
    assert sent[0].chroma is not None
    assert "2.png is empty" in end.reason


def test_reading_again_gives_the_same_messages_under_a_new_opening(tmp_path):
    clip = write_video(tmp_path / "a.mp4", WALK + WALK[-1:] * 40 + [room()] * 40)
    first, second = list(read_clip(clip)), list(read_clip(clip))
    assert first[0].opening != second[0].opening
    for one, other in zip(first, second, strict=True):
        assert pack(replace(one, opening="", sent_at=0)) == pack(replace(other, opening="", sent_at=0))


def test_a_variable_rate_and_a_pause_keep_their_times(tmp_path):
    times = [0, 0.2, 0.25, 0.7, 60.7, 60.8]
    sent = frames(write_video(tmp_path / "a.mkv", WALK[:6], times=times), every_frame=True)
    assert [frame.at for frame in sent] == pytest.approx(times)


@pytest.mark.parametrize("second_start", [0, 5000])
def test_a_clock_that_jumps_and_a_change_of_size_leave_no_gap(tmp_path, second_start):
    parts = [(WALK[:15], 100), (walk(15, 640, 480), second_start)]
    with (tmp_path / "joined.ts").open("wb") as joined:
        for pictures, start in parts:
            times = [start + index / 15 for index in range(15)]
            joined.write(write_video(tmp_path / "part.ts", pictures, times=times).read_bytes())
    sent = frames(tmp_path / "joined.ts", every_frame=True)
    assert [frame.at for frame in sent] == pytest.approx(np.arange(30) / 15, abs=0.04)
    assert (sent[0].luma.shape, sent[-1].luma.shape) == ((240, 320), (480, 640))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"muxer": {"movflags": "faststart"}}),
        ("a.mp4", {"muxer": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.ts", {}),
    ],
)
def test_a_truncated_recording_gives_what_it_holds_and_says_so(tmp_path, name, options):
    clip = write_video(tmp_path / name, WALK * 3, **options)
    assert list(read_clip(clip))[-1].reason == ""
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 6 // 10])
    *sent, end = read_clip(clip)
    assert 15 < len(sent) < 35
    assert "truncated" in end.reason


def test_a_recording_that_was_never_closed_says_so(tmp_path):
    *sent, end = read_clip(write_video(tmp_path / "a.mkv", WALK, muxer={"live": "1"}))
    assert len(sent) == 15 and "truncated" in end.reason


def test_damage_in_the_middle_costs_only_some_frames(tmp_path):
    clip = write_video(tmp_path / "a.ts", WALK * 3)
    data = bytearray(clip.read_bytes())
    del data[188 * 200 : 188 * 215]
    clip.write_bytes(data)
    *sent, end = read_clip(clip)
    assert sent[-1].at > 5.7 and len(sent) > 35
    assert "damaged" in end.reason


def refusal(path):
    with pytest.raises(InputError) as caught:
        check_readable(*parse_sources([f"door={path}"], {}))
    return str(caught.value)


def test_what_cannot_be_read_gets_a_line_that_names_the_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Not a video.\n" * 500)
    (tmp_path / "noise.mp4").write_bytes(b"\x01\x02" * 500)
    (tmp_path / "folder").mkdir()
    cut = write_video(tmp_path / "cut.mp4", WALK)
    cut.write_bytes(cut.read_bytes()[:5000])
    with av.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.add_stream("pcm_s16le")
        sound.start_encoding()
    assert "missing.mp4: No such file" in refusal(tmp_path / "missing.mp4")
    assert "empty.mp4 is empty" in refusal(tmp_path / "empty.mp4")
    assert "notes.txt holds no video" in refusal(tmp_path / "notes.txt")
    assert "sound.wav holds no video" in refusal(tmp_path / "sound.wav")
    assert "noise.mp4 is not a video" in refusal(tmp_path / "noise.mp4")
    assert "is a pipe or a device" in refusal(os.devnull)
    assert "folder holds no frames" in refusal(tmp_path / "folder")
    assert "cut.mp4 is truncated" in refusal(cut)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.avi", "mjpeg")])
def test_a_picture_past_the_limit_is_refused(tmp_path, name, codec):
    pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    clip = write_video(tmp_path / name, [np.zeros((4800, 8400), np.uint8)], codec=codec, pixels=pixels)
    assert "8K" in refusal(clip)


@pytest.mark.parametrize("device", ["qsv", "vaapi", "abacus"])
def test_a_hardware_decoder_that_the_build_lacks_leaves_the_work_to_the_cpu_and_says_so(tmp_path, device):
    clip = write_video(tmp_path / "a.mp4", WALK)
    assert_is_the_walk(clip, hardware_decoder=device)
    (words,) = advice(clip, hardware_decoder=device)
    assert words.startswith("The CPU decodes") and f'"{device}" is not in this build' in words


def test_a_hardware_decoder_that_cannot_take_the_video_is_not_claimed(tmp_path):
    """No graphics card decodes FFV1, so this holds on a machine that has one."""
    clip = write_video(tmp_path / "a.mkv", WALK[:2], codec="ffv1")
    device = "videotoolbox" if sys.platform == "darwin" else "cuda"
    assert "found no device" in advice(clip, hardware_decoder=device)[0]
    assert advice(clip) == []


NO_RATE = {"codec": "libx265", "x265-params": "log-level=none:pools=none:vui-timing-info=0"}


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.h265", NO_RATE), ("a.mjpeg", {"codec": "mjpeg", "pixels": "yuvj420p", "b": "4M"})],
)
def test_a_bare_stream_with_no_rate_names_the_setting_that_gives_it(tmp_path, name, options):
    clip = write_video(tmp_path / name, WALK, **options)
    (words,) = advice(clip)
    assert "states no frame rate" in words and 'frame_rate under [cameras."door"]' in words
    assert advice(clip, frame_rate=15) == []
    assert_is_the_walk(clip, frame_rate=15)


def test_a_rate_that_a_recording_states_needs_no_setting(tmp_path):
    bare = write_video(tmp_path / "a.h264", WALK)
    assert advice(bare) == []
    assert_is_the_walk(bare)
    assert_is_the_walk(write_video(tmp_path / "a.mp4", WALK), frame_rate=5)


def test_interlaced_video_shows_one_moment_and_no_combs(tmp_path):
    woven = [picture.copy() for picture in WALK]
    for picture, later in zip(woven, WALK[2:], strict=False):
        picture[1::2] = later[1::2]
    clip = write_video(tmp_path / "a.mp4", woven, flags="+ildct+ilme", crf="5")
    for frame in frames(clip)[:-1]:
        error = np.abs(levels(frame) - WALK[frame.index]).mean()
        assert error < np.abs(woven[frame.index].astype(float) - WALK[frame.index]).mean() * 0.6


@pytest.mark.parametrize(("rotation", "aspect"), [(0, "4:3"), (90, "4x3"), (0, "1.334:1")])
def test_aspect_gives_a_squeezed_stream_its_upright_shape(tmp_path, rotation, aspect):
    stored = [np.rot90(picture, rotation // 90) for picture in WALK]
    squeezed = [cv2.resize(picture, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA) for picture in stored]
    assert_is_the_walk(write_video(tmp_path / "a.mp4", squeezed), aspect=aspect, rotation=rotation)


@pytest.mark.parametrize("aspect", ["wide", "16:0", "0:9", "1000:1", ""])
def test_an_aspect_that_is_no_shape_is_refused(aspect):
    with pytest.raises(ValueError, match="16:9"):
        Camera(aspect=aspect)
