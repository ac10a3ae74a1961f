"""The capture stage's CPU time against bare decoding, on a still hall and on walkers, at 1080p.

python -m benchmarks.capture [CLIP...]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import cv2
import numpy as np

from benchmarks.measuring import milliseconds
from portico.bus.messages import Frame
from portico.capture.clips import read_clip
from portico.packing import pack
from portico.samples.clips import Walk, frames
from tests.support.videos import add_video, video_frame

ROUNDS = 5
RATE = 30


def write(path, pictures):
    """With a camera's noise, which sets the cost of decoding."""
    noise = np.random.default_rng(0).normal(0, 2, (7, *pictures[0].shape)).astype(np.float32)
    with av.open(str(path), "w") as container:
        stream = add_video(container, (1080, 1440), RATE, preset="veryfast", crf="23", g="60")
        for index, picture in enumerate(pictures):
            container.mux(stream.encode(video_frame(cv2.convertScaleAbs(picture + noise[index % 7]))))
        container.mux(stream.encode())
    return path


def decode(clip):
    with av.open(str(clip)) as video:
        video.streams.video[0].codec_context.thread_count = 1
        return max(frame.time for frame in video.decode(video=0))


def capture(clip):
    return [len(pack(message)) for message in read_clip(clip) if isinstance(message, Frame)]


def cpu(action, clip):
    return milliseconds(lambda: action(clip), clock=time.process_time)


def measure(clip):
    seconds, sizes = decode(clip), capture(clip)
    rounds = [(cpu(decode, clip), cpu(capture, clip)) for _ in range(ROUNDS)]
    return {
        "clip": clip.stem,
        "decode_ms_per_s": round(median(bare for bare, _ in rounds) / seconds, 1),
        "capture_over_decode": round(median(whole / bare for bare, whole in rounds), 2),
        "frames_sent_per_s": round(len(sizes) / seconds, 1),
        "mb_sent_per_s": round(sum(sizes) / seconds / 1e6, 2),
    }


def sample_clips(folder):
    walks = list(frames([Walk(person) for person in range(8)], pause=0))
    return [write(folder / "still.mp4", walks[:1] * 450), write(folder / "walkers.mp4", walks)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for clip in parser.parse_args().clips or sample_clips(Path(scratch)):
            print(json.dumps(measure(clip)), flush=True)
