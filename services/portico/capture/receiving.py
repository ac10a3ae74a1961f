"""A camera's packets: from a stream, from a device, or from a URL that gives one picture at a time."""

import itertools
import sys
import time
from collections.abc import Iterator
from fractions import Fraction
from threading import Event

import av
from av.container import InputContainer

from portico.capture.decoding import Decoder, VideoPacket, holds_pictures, open_video
from portico.capture.sources import Source
from portico.errors import InputError

_BETWEEN_FRAMES = 0.005  # seconds to wait when a device has no frame yet
# AVFoundation takes only a rate that the camera lists, to within 0.01, and FFmpeg's default is 29.97.
_MAC_RATES = ("30", "30000/1001", "25", "24", "20", "15", "60")
_POLL_TRIES = 3  # a busy camera refuses a snapshot now and then
_REPEAT_EVERY = 1.0  # seconds between copies of an unchanged snapshot, which show that the camera is there


class PacketReceiver:
    decoder: Decoder  # set before the first packet

    def __init__(self, source: Source, closed: Event) -> None:
        self._source, self._closed = source, closed

    def packets(self) -> Iterator[VideoPacket]:
        """Until the stream ends, or `closed` is set. They stay valid after that."""
        address, container = self._connect()
        with container:
            if self._source.kind == "http" and container.duration and container.size:
                # Read at full speed and then again, it would repeat its passages for ever.
                raise InputError(
                    f"{self._source.shown} is a recording and not a camera: download it, and give the file"
                )
            self.decoder = Decoder(container, self._source)
            may_be_snapshot, count = self._source.kind == "http" and holds_pictures(container), 0
            try:
                for packet in self._demux(container):
                    count += 1
                    yield packet
            except av.FFmpegError:  # a reply of unstated length ends in one
                if not (may_be_snapshot and count == 1):
                    raise
        if may_be_snapshot and count == 1:
            yield from self._poll(address)

    def _connect(self) -> tuple[str, InputContainer]:
        first, *others = self._source.addresses
        if self._source.kind == "device" and sys.platform == "darwin":
            return first, self._open_on_a_mac(first)
        try:
            return first, open_video(self._source, first)
        except av.HTTPUnauthorizedError:
            if not others:
                raise
            return others[0], open_video(self._source, others[0])

    def _open_on_a_mac(self, address: str) -> InputContainer:
        for rate in _MAC_RATES[:-1]:
            try:
                return open_video(self._source, address, framerate=rate)
            except av.FFmpegError:  # the same error, whatever the cause
                if "framerate" in self._source.camera.ffmpeg_options:
                    raise
        return open_video(self._source, address, framerate=_MAC_RATES[-1])

    def _demux(self, container: InputContainer) -> Iterator[VideoPacket]:
        # A V4L2 packet points into the device's memory, and even freeing it crashes once the container is
        # closed. So no variable here, which a traceback would keep alive, ever holds the original.
        is_device = self._source.kind == "device"
        while not self._closed.is_set():
            try:
                for packet in map(_copied, container.demux()) if is_device else container.demux():
                    if self._closed.is_set():
                        return
                    if packet.size and packet.stream_index == self.decoder.stream_index:
                        yield packet
                return
            except av.BlockingIOError:  # AVFoundation does not wait for the next frame
                self._closed.wait(_BETWEEN_FRAMES)

    def _poll(self, address: str) -> Iterator[VideoPacket]:
        """An unchanged picture is mostly left out, so that the measured rate is that of new ones."""
        interval, asked_at = 1 / self._source.camera.analysis_rate, time.monotonic()
        last, last_at = b"", 0.0
        while not self._closed.wait(max(asked_at + interval - time.monotonic(), 0)):
            asked_at = time.monotonic()
            for packet in self._snapshot(address):
                if (picture := bytes(packet)) != last or asked_at - last_at >= _REPEAT_EVERY:
                    last, last_at = picture, asked_at
                    packet.time_base = Fraction(1, 1000)
                    packet.pts = packet.dts = round(1000 * asked_at)
                    yield packet

    def _snapshot(self, address: str, tries: int = _POLL_TRIES) -> list[VideoPacket]:
        try:
            with open_video(self._source, address) as container:
                return list(itertools.islice(self._demux(container), 1))
        except av.FFmpegError as error:
            if tries == 1 or isinstance(error, av.HTTPUnauthorizedError):
                raise
        self._closed.wait(1 / self._source.camera.analysis_rate)
        return self._snapshot(address, tries - 1)


def _copied(packet: VideoPacket) -> VideoPacket:
    copy: VideoPacket = av.Packet(packet.size)  # with the padding that decoders read into
    if packet.size:
        copy.update(packet)  # type: ignore[arg-type]  # any buffer will do
        copy.pts, copy.dts, copy.time_base = packet.pts, packet.dts, packet.time_base
        copy.is_keyframe = packet.is_keyframe
    return copy
