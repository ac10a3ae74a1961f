"""FFmpeg, through PyAV. Its log stays off and its errors are not printed whole: both hold passwords."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from av.video.reformatter import ColorRange, VideoReformatter

from portico.capture.hardware import hardware_advice, hardware_for
from portico.capture.raw import Decode
from portico.capture.sources import Source
from portico.capture.upright import PLANAR
from portico.errors import InputError, LimitError

VideoPacket: TypeAlias = "av.Packet[Any]"

MAX_PIXELS = 8192 * 4320  # 8K
_LIMIT = {"max_pixels": str(MAX_PIXELS + 2**20)}  # FFmpeg's own check, which counts its padding too
_QUICK_START = {"analyzeduration": "500000", "fpsprobesize": "0"}  # by default FFmpeg listens for 5 s first
_DEVICE_FORMAT = "avfoundation" if sys.platform == "darwin" else "v4l2"
# Recorders write titles in any encoding. PyAV 18 raises for those unless told not to; 19 has no such option.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
_PICTURE_NAMES = (".jpg", ".jpeg", ".png", ".bmp")
_TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg would play a text file as a video


def open_video(source: Source, address: str, **defaults: str) -> InputContainer:
    """The camera's `ffmpeg_options` beat `defaults`."""
    camera = source.camera
    if source.kind == "http" and address.lower().endswith(_PICTURE_NAMES):
        address += "#"  # it is not sent. By the name alone, FFmpeg would expect numbered files of known size
    container: InputContainer = av.open(
        address,
        "r",
        format=_DEVICE_FORMAT if source.kind == "device" else None,
        options=_options(source) | defaults | camera.ffmpeg_options | _LIMIT,
        # It only frees the thread that reads: `Connection` gives up on a silent camera sooner.
        timeout=camera.open_timeout if source.live else None,
        hwaccel=hardware_for(camera),
        **_ANY_METADATA,
    )
    return container


def _options(source: Source) -> dict[str, str]:
    if not source.live:
        return {}
    if source.kind == "device":  # FFmpeg would free the packets that it read ahead after their device
        return _QUICK_START | {"fflags": "+nobuffer"}
    # Cameras sign their own certificates, which FFmpeg refuses by default from version 9 on.
    options = _QUICK_START | {"tls_verify": str(int(source.verified))}
    if source.kind == "rtsp":
        options |= {"rtsp_transport": source.camera.rtsp_transport, "allowed_media_types": "video"}
    return options


def holds_pictures(container: InputContainer) -> bool:
    """Whether it is just one picture file, or several end to end."""
    return container.format.name.endswith("_pipe")


class Decoder:
    """Decodes a container's main video stream. It outlives the container."""

    def __init__(self, container: InputContainer, source: Source) -> None:
        stream = _main_stream(container, source)
        self.stream_index = stream.index
        camera = source.camera
        bare = not source.live and (
            holds_pictures(container) or Flags.no_timestamps in Flags(container.format.flags)
        )
        self._given_rate = camera.frame_rate if bare else None
        self.rate = self._given_rate or float(stream.guessed_rate or stream.average_rate or 25)
        self.advice: list[str] = []  # complete once a picture is decoded
        if bare and not (
            camera.frame_rate or stream.codec_context.framerate or "framerate" in camera.ffmpeg_options
        ):
            self.advice.append(
                f"The recording states no frame rate, so {self.rate:g} a second is assumed. A wrong rate "
                f'loses walkers: set frame_rate under [cameras."{source.name}"] in portico.toml.'
            )
        self._unproven_hardware = camera.hardware_decoder
        self.pixel_shape = float(stream.sample_aspect_ratio or 1)
        self.pictures = 0  # frames decoded whole
        self.damaged = 0  # frames and packets that could not be decoded whole
        self._context = stream.codec_context
        self._context.thread_count = 1  # more threads cost more CPU in all, and add delay
        self._context.options = dict(_LIMIT)
        self._independent = self._context.codec.intra_only
        self._reformatter = VideoReformatter()

    def feed(self, packet: VideoPacket) -> Iterator[tuple[float | None, Decode]]:
        """The frames that this packet completes, each with its timestamp in seconds."""
        if self._independent and packet.size:
            yield self._stamp(_seconds(packet, packet.pts)), partial(self._decode_alone, packet)
        else:
            for frame in self._decode(packet):
                yield self._stamp(frame.time), partial(self._usable, frame)

    def skip(self, packet: VideoPacket) -> float | None:
        """Gives its timestamp. Frames that were held for reordering are dropped, lest they come late."""
        if self._context.is_open:
            self._context.flush_buffers()
        return self._stamp(_seconds(packet, packet.dts))  # which, unlike `pts`, rises from packet to packet

    def _stamp(self, seconds: float | None) -> float | None:
        """FFmpeg makes up a bare stream's timestamps, at a rate of its own."""
        return None if self._given_rate else seconds

    def _decode(self, packet: VideoPacket) -> list[av.VideoFrame]:
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            return []
        for frame in frames:
            self.damaged += frame.is_corrupt
            self.pictures += not frame.is_corrupt
        if frames and self._unproven_hardware:
            # A device's frames arrive converted from a format of its own. FFmpeg falls back without a word.
            if self._context.pix_fmt == frames[-1].format.name:
                self.advice.append(hardware_advice(self._unproven_hardware))
            self._unproven_hardware = None
        return frames

    def _decode_alone(self, packet: VideoPacket) -> av.VideoFrame | None:
        frames = self._decode(packet)
        return self._usable(frames[-1]) if frames else None

    def _usable(self, frame: av.VideoFrame) -> av.VideoFrame | None:
        if frame.is_corrupt:
            return None
        if frame.format.name in PLANAR:
            return frame
        return self._reformatter.reformat(frame, format="yuv420p", dst_color_range=ColorRange.MPEG, threads=1)


def _main_stream(container: InputContainer, source: Source) -> av.VideoStream:
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context
        and stream.codec_context.name not in _TEXT_CODECS
        and not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        raise InputError(f"{source.shown} holds no video")
    stream = max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > MAX_PIXELS:
        raise LimitError(f"{source.shown} is {width}×{height}: the limit is 8K (8192×4320)")
    return stream


def _seconds(packet: VideoPacket, stamp: int | None) -> float | None:
    return None if stamp is None else stamp * float(packet.time_base)
