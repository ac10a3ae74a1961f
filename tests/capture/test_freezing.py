import av
import pytest

from portico.capture.freezing import FreezeDetector
from portico.capture.raw import RawFrame
from tests.support.videos import noisy_room, write_video

RATE = 5


def frozen_seconds(path):
    """For each frame of the video, how long it is held to have been frozen."""
    detector = FreezeDetector()
    with av.open(str(path)) as container:
        for index, frame in enumerate(container.decode(video=0)):
            raw = RawFrame(index, index / RATE, 0, lambda frame=frame: frame, is_keyframe=frame.key_frame)
            assert detector.follow(raw).decode() is frame
            yield detector.frozen_for


@pytest.mark.parametrize(
    "encoding", [{"codec": "libx264"}, {"codec": "libx265"}, {"codec": "mjpeg", "pixels": "yuvj420p"}]
)
def test_a_repeated_frame_is_frozen_and_a_still_room_is_not(tmp_path, encoding):
    still = noisy_room(30 * RATE)
    clip = write_video(tmp_path / "a.mkv", still + still[-1:] * 50 * RATE + still[:20], rate=RATE, **encoding)
    seconds = list(frozen_seconds(clip))
    assert not any(seconds[: 44 * RATE])
    assert seconds[80 * RATE - 1] >= 15
    assert seconds[-1] == 0


def test_frames_that_repeat_only_between_rare_key_frames_are_not_frozen(tmp_path):
    pictures = [picture for picture in noisy_room(5) for _ in range(20 * RATE)]
    assert not any(frozen_seconds(write_video(tmp_path / "a.mkv", pictures, rate=RATE, g=str(20 * RATE))))
