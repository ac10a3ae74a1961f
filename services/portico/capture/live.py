"""One connection to a camera. A thread drains it, so that no backlog hides in a socket."""

import errno
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av
from av.container import InputContainer

from portico.capture.decoding import Decoder, VideoPacket, open_video
from portico.capture.raw import RawFrame, Timeline
from portico.capture.sources import Source
from portico.capture.turns import Turn
from portico.errors import InputError, UnavailableError
from portico.fair_share import MAX_LAG

_JITTER = 0.25  # seconds by which the camera's timestamps may correct the time of arrival
_MOST_WAITING = 128  # packets: over MAX_LAG at 120 frames a second
_SILENT = "no picture came in time"
_ENDED = "the stream ended"


@dataclass(frozen=True, slots=True)
class _Arrival:
    number: int
    at: float
    packet: VideoPacket


class Connection:
    decoder: Decoder  # set before the first arrival

    def __init__(
        self, source: Source, stop: threading.Event, on_shed: Callable[[int], None], turn: Turn | None = None
    ) -> None:
        self.source, self._stop, self._on_shed = source, stop, on_shed
        self._turn = turn or Turn(source.name)
        self._inbox: queue.SimpleQueue[_Arrival | Exception] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._deadline = time.monotonic() + source.camera.open_timeout
        self._pictures = 0

    def frames(self) -> Iterator[RawFrame]:
        """Ends only when asked to stop. Any other end raises, a quiet one too."""
        threading.Thread(target=self._receive, name=f"receive {self.source.name}", daemon=True).start()
        timeline, index = None, 0
        try:
            for arrival in self._fresh_arrivals():
                timeline = timeline or Timeline(arrival.at, 1 / self.decoder.rate, longest_gap=1)
                if arrival.at < timeline.at - MAX_LAG:  # time never goes back within an opening
                    raise UnavailableError("this host's clock was set back")
                for stamp, decode in self.decoder.feed(arrival.packet):
                    timeline.advance(stamp)
                    at = timeline.keep_between(arrival.at - _JITTER, arrival.at)
                    index = max(index, arrival.number)
                    yield RawFrame(
                        index, at, arrival.at, decode, self.decoder.pixel_shape, arrival.packet.is_keyframe
                    )
                    index += 1
                if self.decoder.pictures > self._pictures:
                    self._pictures = self.decoder.pictures
                    self._extend_deadline()
        finally:
            self._closed.set()

    def _fresh_arrivals(self) -> Iterator[_Arrival]:
        expected = 0
        while arrival := self._next():
            missed, expected = arrival.number - expected, arrival.number + 1
            lag, is_keyframe = time.time() - arrival.at, arrival.packet.is_keyframe
            admitted = self._turn.admit(lag, is_keyframe=is_keyframe, follows_loss=missed > 0)
            if shed := missed + (not admitted):
                self._on_shed(shed)
                self._extend_deadline()
            if admitted:
                yield arrival
                self._turn.release()

    def _extend_deadline(self) -> None:
        self._deadline = time.monotonic() + self.source.camera.read_timeout

    def _next(self) -> _Arrival | None:
        silent = False
        while not self._stop.is_set():
            if time.monotonic() > self._deadline:
                raise UnavailableError(_SILENT if silent else "it sends damaged data")
            try:
                arrival = self._inbox.get(timeout=0.25)
            except queue.Empty:
                silent = True
                continue
            if isinstance(arrival, Exception):
                raise arrival
            return arrival
        return None

    def _receive(self) -> None:
        try:
            with _connect(self.source) as container:
                self.decoder = Decoder(container, self.source)
                self._drain(container)
            self._inbox.put(UnavailableError(_ENDED))
        except av.FFmpegError as error:
            self._inbox.put(UnavailableError(_reason(error)))
        except Exception as error:  # noqa: BLE001 (`frames` raises it, where somebody is listening)
            self._inbox.put(error)

    def _drain(self, container: InputContainer) -> None:
        number = 0
        for packet in container.demux():
            if self._closed.is_set():
                return
            if packet.size and packet.stream_index == self.decoder.stream_index:
                if self._inbox.qsize() < _MOST_WAITING:
                    self._inbox.put(_Arrival(number, time.time(), packet))
                number += 1


def _connect(source: Source) -> InputContainer:
    first, *others = source.addresses
    try:
        container = open_video(source, first)
    except av.HTTPUnauthorizedError:
        if not others:
            raise
        container = open_video(source, others[0])
    if source.kind == "http" and container.duration and container.size:
        container.close()  # read at full speed and then again, it would repeat its passages for ever
        raise InputError("it is a recording and not a camera: download it, and give the file")
    return container


def _reason(error: av.FFmpegError) -> str:
    match error:
        case av.ExitError():
            return _SILENT
        case av.HTTPUnauthorizedError():
            return "it refused the user name or password"
        case av.HTTPNotFoundError():
            return "it has no stream at that path"
        case av.HTTPBadRequestError():  # as mediamtx answers for a path that it does not know
            return "it refused the request; check the URL's path"
        case av.InvalidDataError():
            return "it sends damaged data, or no video"
        case _ if error.errno == errno.EIO:  # FFmpeg's word for both
            return "its host is unknown, or it hung up"
    return error.strerror or "it failed"
