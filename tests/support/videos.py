"""Small synthetic videos: a textured room, and a sample face that crosses it."""

from fractions import Fraction

import av
import cv2
import numpy as np

from portico.samples import photos

WIDTH, HEIGHT = 320, 240
FAST = {
    "libx264": {"preset": "ultrafast", "tune": "zerolatency", "crf": "18"},
    "libx265": {"preset": "ultrafast", "tune": "zerolatency", "x265-params": "log-level=none:pools=none"},
}


def room(width=WIDTH, height=HEIGHT):
    texture = np.random.default_rng(0).uniform(60, 140, (6, 8))
    return cv2.resize(texture, (width, height), interpolation=cv2.INTER_CUBIC).astype(np.uint8)


def noisy_room(frames):
    """As a working camera sees it: never twice the same."""
    noise = np.random.default_rng(0).normal(0, 1, (frames, HEIGHT, WIDTH))
    return list((room() + noise).astype(np.uint8))


def with_face(picture, x, y=60):
    """The face may hang over the left edge."""
    face, picture = photos()[0, 0][:, max(-x, 0) :], picture.copy()
    picture[y : y + face.shape[0], max(x, 0) : max(x, 0) + face.shape[1]] = face
    return picture


def walk(frames=30, width=WIDTH, height=HEIGHT):
    return [with_face(room(width, height), 10 + 200 * step // frames) for step in range(frames)]


def coloured(picture):
    return (picture[..., None] * [0.6, 0.8, 1.0]).astype(np.uint8)


def video_frame(picture):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "gray" if picture.ndim == 2 else "bgr24")


def add_video(container, shape, rate=15, codec="libx264", pixels="yuv420p", **options):
    stream = container.add_stream(codec, rate, options=FAST.get(codec, {}) | {"g": "15"} | options)
    encoder = stream.codec_context
    encoder.height, encoder.width, encoder.pix_fmt, encoder.thread_count = *shape[:2], pixels, 1
    return stream


def write_video(path, pictures, *, rate=15, times=None, prepare=None, muxer=None, sound=0, **encoding):
    """`sound`: that many seconds of silence, as the first stream. `prepare` may change the video stream."""
    with av.open(f"file:{path}", "w", options=muxer) as container:
        audio = container.add_stream("aac", 8000, layout="mono") if sound else None
        stream = add_video(container, pictures[0].shape, rate, **encoding)
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode())
        for index, picture in enumerate(pictures):
            frame = video_frame(picture)
            if times:
                frame.pts, frame.time_base = round(1000 * times[index]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
