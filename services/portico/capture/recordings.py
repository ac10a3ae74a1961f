"""Video files and folders of frames."""

import math
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags

from portico.capture.clock import RecordingClock
from portico.capture.decoding import Decoder, VideoPacket, open_video
from portico.capture.raw import Decode, RawFrame
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage
from portico.capture.standby import Standby
from portico.errors import InputError

_LONGEST_GAP = 10  # seconds; as in FFmpeg, a longer jump in a format like TS is a new clock and not a pause
_END_TOLERANCE = 0.5  # seconds by which a whole file may fall short of its stated length
_TS_PACKET_SIZES = (188, 192, 204)

# Whether to decode a frame, given the time of the one before it and whether it is a key frame.
Admit = Callable[[float, bool], bool]


def open_recording(source: Source) -> "VideoFile | FrameFolder":
    return FrameFolder(source) if source.kind == "folder" else VideoFile(source)


class VideoFile:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.flaw = ""  # known once all frames are read
        self._container = _open_file(source)
        self._decoder = Decoder(self._container, source)
        self.rate, self.advice = self._decoder.rate, self._decoder.advice
        self.jumps = 0  # in the timestamps, up to the frame given last; no walk goes on across one

    def frames(
        self, start: float, admit: Admit | None = None, stage: CaptureStage | None = None
    ) -> Iterator[RawFrame]:
        """Given the `stage` that takes the frames, those of an empty door may be left undecoded."""
        decoder = self._decoder
        restarts = Flags.ts_discont in Flags(self._container.format.flags)
        clock = RecordingClock(start, 1 / self.rate, _LONGEST_GAP if restarts else math.inf)
        for index, (at, decode) in enumerate(clock.date(self._stamped(clock, admit, stage))):
            self.jumps = clock.jumps
            if decode:
                yield RawFrame(index, at, time.time(), decode, decoder.pixel_shape)
        if not decoder.pictures:
            raise InputError(f"{self.source.shown} holds no frame that can be decoded, up to the limit of 8K")
        if decoder.damaged and not self.flaw:
            self.flaw = f"damaged or truncated: {decoder.damaged} of its frames could not be decoded"

    def _stamped(
        self, clock: RecordingClock, admit: Admit | None, stage: CaptureStage | None
    ) -> Iterator[tuple[float | None, Decode | None]]:
        standby: Standby[None] = Standby(self._decoder, stage)
        for packet in self._packets():
            is_shed = admit and packet.size and not admit(clock.at, packet.is_keyframe)
            for frame in standby.wake() if is_shed else standby.feed(packet, None):
                yield frame.stamp, frame.decode
            if is_shed:
                yield self._decoder.skip(packet), None

    def _packets(self) -> Iterator[VideoPacket]:
        with self._container as container:
            clocks = [float(stream.time_base or 0) for stream in container.streams]
            reached, whole = 0.0, True  # of any stream: sound may go on after the video
            try:
                for packet in container.demux():
                    if packet.size:
                        stream = packet.stream_index
                        end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                        reached, whole = max(reached, end * clocks[stream]), not packet.is_corrupt
                        if stream == self._decoder.stream_index:
                            yield packet
            except av.FFmpegError:
                whole = False
            flush: VideoPacket = av.Packet()
            flush.time_base = container.streams[self._decoder.stream_index].time_base or Fraction(1)
            yield flush  # the frames that the decoder still holds take their time base from it
            if not whole or _is_cut_short(container, reached):
                self.flaw = "truncated: it was read as far as it goes"


class FrameFolder:
    def __init__(self, source: Source) -> None:
        from portico.enrolment.photos import find_photos

        self.source, self.rate = source, source.camera.folder_rate
        self.flaw, self.jumps = "", 0
        self.advice: list[str] = []
        self._files = find_photos(Path(source.location))
        if not self._files:
            raise InputError(f"{source.shown} holds no frames")

    def frames(
        self, start: float, admit: Admit | None = None, stage: CaptureStage | None = None
    ) -> Iterator[RawFrame]:
        for index, file in enumerate(self._files):
            if admit is None or admit(start + (index - 1) / self.rate, True):
                yield RawFrame(index, start + index / self.rate, time.time(), partial(self._read, file))

    def _read(self, file: Path) -> av.VideoFrame | None:
        from portico.enrolment.photos import read_photo

        try:
            picture = read_photo(file, shrink=False)
        except InputError as error:
            self.flaw = self.flaw or f"damaged: frames were left out, since {file.name} {error}"
            return None
        frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "bgr24")
        return frame if picture.ndim == 2 else frame.reformat(format="yuvj420p", threads=1)


def _open_file(source: Source) -> InputContainer:
    path = Path(source.location)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{source.shown} is a pipe or a device, and not a file")
        with path.open("rb") as file:
            head = file.read(8)
        # The prefix stops FFmpeg from reading a name like 09:00.mp4 as a protocol.
        return open_video(source, f"file:{path}")
    except av.FFmpegError as error:
        if head.endswith(b"ftyp"):
            raise InputError(
                f"{source.shown} is truncated: an MP4 or MOV cannot be read without its index"
            ) from error
        raise InputError(f"{source.shown} is {'not a video' if head else 'empty'}") from error
    except OSError as error:
        raise InputError(f"cannot read {source.shown}: {error.strerror}") from error


def _is_cut_short(container: InputContainer, reached: float) -> bool:
    if container.format.name == "mpegts":  # it states no length
        return all((container.size or 0) % size for size in _TS_PACKET_SIZES)
    if container.duration is None:  # a recorder that died; a browser's WebM has none even when whole
        return container.name.lower().endswith(".mkv")
    stated = container.duration / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens the duration to fit the file, but not the count
        stream = container.streams.video[0]
        stated = stream.frames * float(stream.time_base or 0)
    return reached < stated - _END_TOLERANCE
