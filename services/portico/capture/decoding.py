"""FFmpeg, through PyAV. Its log stays off and its errors are not printed whole: both hold passwords."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, VideoReformatter

from portico.capture.hardware import hardware_advice, hardware_for
from portico.capture.raw import Decode, undecoded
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
_MOST_REORDERED = 16  # frames, in H.264 and H.265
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
        self.is_h26x = self._context.name in ("h264", "hevc")
        self._balance = 0  # whole pictures less packets, since the last key frame
        self._saw_intra = False  # whether any of those was an intra picture
        self._restarting = False
        self._leading_until: int | None = None  # the timestamp of the key frame that it restarted at
        self._leading = 0

    @property
    def pixels(self) -> int:
        return self._context.width * self._context.height

    @property
    def can_restart(self) -> bool:
        """Whether, to go by the last one, a key frame is a whole picture, and each packet is one frame.

        Not so with gradual refresh, with a packet for each field, or with damage.
        """
        return self._saw_intra and self._balance == 0

    def feed(self, packet: VideoPacket) -> Iterator[tuple[float | None, Decode]]:
        """The frames that this packet completes, each with its timestamp in seconds."""
        if self._independent and packet.size:
            yield self.showing_time(packet), partial(self._decode_alone, packet)
        elif self._is_leading(packet):
            yield None, undecoded
        else:
            for frame in self._decode(packet):
                yield self._stamp(frame.time), partial(self._usable, frame)

    def skip(self, packet: VideoPacket) -> float | None:
        """Gives its timestamp. Frames that were held for reordering are dropped, lest they come late."""
        if self._context.is_open:
            self._context.flush_buffers()
        return self.decoding_time(packet)

    def drain(self, following: VideoPacket) -> Iterator[tuple[float | None, Decode]]:
        """The frames that are held for reordering. Only `peek` may come next."""
        return self.feed(_end_after(following))

    def peek(self, key: VideoPacket) -> av.VideoFrame | None:
        """A key frame by itself. Feeding has to go on with a key frame, this or another."""
        self._context.flush_buffers()
        try:
            frames = self._context.decode(key) + self._context.decode(_end_after(key))
        except av.FFmpegError:
            frames = []
        self._context.flush_buffers()
        self._restarting = True
        return self._usable(frames[0]) if frames else None

    def decoding_time(self, packet: VideoPacket) -> float | None:
        """Unlike the showing time, it rises from packet to packet."""
        return self._stamp(_seconds(packet, packet.dts))

    def showing_time(self, packet: VideoPacket) -> float | None:
        return self._stamp(_seconds(packet, packet.pts))

    def as_shown(self, packets: Sequence[VideoPacket]) -> Sequence[VideoPacket]:
        """In the order of their frames."""
        reordered = self._context.has_b_frames and all(packet.pts is not None for packet in packets)
        return sorted(packets, key=lambda packet: packet.pts or 0) if reordered else packets

    def _is_leading(self, packet: VideoPacket) -> bool:
        """Whether it is shown before the key frame that decoding restarted at, and so needs earlier ones."""
        if self._restarting:
            self._restarting, self._leading = False, 0
            self._leading_until = packet.pts if self._context.has_b_frames else None
        elif self._leading_until is not None:
            self._leading += 1
            if (
                packet.pts is not None
                and packet.pts < self._leading_until
                and self._leading <= _MOST_REORDERED
            ):
                return True
            self._leading_until = None
        return False

    def _stamp(self, seconds: float | None) -> float | None:
        """FFmpeg makes up a bare stream's timestamps, at a rate of its own."""
        return None if self._given_rate else seconds

    def _decode(self, packet: VideoPacket) -> list[av.VideoFrame]:
        if packet.is_keyframe:
            self._balance, self._saw_intra = 0, False
        self._balance -= 1
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            return []
        for frame in frames:
            self.damaged += frame.is_corrupt
            self.pictures += not frame.is_corrupt
            self._balance += not frame.is_corrupt
            self._saw_intra |= frame.pict_type == PictureType.I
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


def _end_after(packet: VideoPacket) -> VideoPacket:
    end: VideoPacket = av.Packet()
    end.time_base = packet.time_base  # the frames that it brings out take theirs from it
    return end


def _seconds(packet: VideoPacket, stamp: int | None) -> float | None:
    return None if stamp is None else stamp * float(packet.time_base)
