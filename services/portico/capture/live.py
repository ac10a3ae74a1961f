"""One connection to a camera. A thread drains it, so that no backlog hides in a socket."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av

from portico.capture.certificates import certificate_advice
from portico.capture.decoding import VideoPacket
from portico.capture.raw import RawFrame, Timeline
from portico.capture.reasons import DAMAGED, ENDED, SILENT, down, explain
from portico.capture.receiving import PacketReceiver
from portico.capture.retries import login_of
from portico.capture.sources import Source
from portico.capture.stage import CaptureStage
from portico.capture.standby import Decoded, Sign, Standby
from portico.capture.turns import Turn
from portico.errors import PorticoError
from portico.fair_share import MAX_LAG

_JITTER = 0.25  # seconds by which the camera's timestamps may correct the time of arrival
_CATCH_UP = 4  # times as long as decoding the held packets took, in which that lag sheds nothing
_MOST_WAITING = 512  # packets: at 120 frames a second, over MAX_LAG and the time to decode what was held


@dataclass(frozen=True, slots=True)
class _Arrival:
    number: int
    at: float
    packet: VideoPacket


class Connection:
    def __init__(
        self,
        source: Source,
        stop: threading.Event,
        on_shed: Callable[[int], None],
        turn: Turn | None = None,
        *,
        home: Path | None = None,
    ) -> None:
        """`home` is where the camera's certificate is remembered."""
        self.source, self._stop, self._on_shed = source, stop, on_shed
        self._turn = turn or Turn(source.name)
        self._inbox: queue.SimpleQueue[_Arrival | Exception] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._deadline = time.monotonic() + source.camera.open_timeout
        self._pictures = 0
        self._caught_up_at = 0.0  # when the lag from decoding held packets should be gone
        self._receiver, self._home = PacketReceiver(source, self._closed), home
        self._of_certificate: list[str] = []

    @property
    def advice(self) -> list[str]:
        """To be asked once a frame has come."""
        return [*self._of_certificate, *self._receiver.decoder.advice]

    def frames(
        self,
        stage: CaptureStage | None = None,
        substream: Sign | None = None,
        on_held: Callable[[], None] = lambda: None,
    ) -> Iterator[RawFrame]:
        """Ends only when asked to stop. Any other end raises, a quiet one too.

        Given the `stage` that takes the frames, an empty door's packets may be held. Their frames come later.
        """
        threading.Thread(target=self._receive, name=f"receive {self.source.name}", daemon=True).start()
        timeline, index = None, 0
        try:
            for arrival, stamp, decode, is_keyframe in self._decoded(stage, substream, on_held):
                decoder = self._receiver.decoder
                timeline = timeline or Timeline(arrival.at, 1 / decoder.rate, longest_gap=1)
                if arrival.at < timeline.at - MAX_LAG:  # time never goes back within an opening
                    raise down(self.source, "this host's clock was set back")
                timeline.advance(stamp)
                at = timeline.keep_between(arrival.at - _JITTER, arrival.at)
                index = max(index, arrival.number)
                yield RawFrame(index, at, arrival.at, decode, decoder.pixel_shape, is_keyframe)
                index += 1
        finally:
            self._closed.set()

    def _decoded(
        self, stage: CaptureStage | None, substream: Sign | None, on_held: Callable[[], None]
    ) -> Iterator[Decoded[_Arrival]]:
        standby: Standby[_Arrival] | None = None
        try:
            for arrival in self._fresh_arrivals():
                decoder = self._receiver.decoder
                standby = standby or Standby(decoder, stage, substream)
                was_holding, began = standby.is_holding, time.monotonic()
                yield from standby.feed(arrival.packet, arrival)
                if standby.is_holding:
                    on_held()
                elif was_holding:
                    self._caught_up_at = time.monotonic() + _CATCH_UP * (time.monotonic() - began)
                if standby.is_holding or decoder.pictures > self._pictures:
                    self._pictures = decoder.pictures
                    self._extend_deadline()
        except PorticoError:
            if standby:  # no key frame will come to show whether somebody crept in
                yield from standby.wake()
            raise

    def _fresh_arrivals(self) -> Iterator[_Arrival]:
        expected = 0
        while arrival := self._next():
            missed, expected = arrival.number - expected, arrival.number + 1
            allowance = max(self._caught_up_at - time.monotonic(), 0) / _CATCH_UP
            lag, is_keyframe = time.time() - arrival.at - allowance, arrival.packet.is_keyframe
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
                raise down(self.source, SILENT if silent else DAMAGED)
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
        """Whatever ends it is raised by `frames`, where somebody is listening."""
        try:
            self._drain()
        except Exception as error:  # noqa: BLE001
            self._inbox.put(error)

    def _drain(self) -> None:
        if self._home:
            self._of_certificate = certificate_advice(self.source, self._home)
        with login_of(self.source).attempt(self.source) as accepted:
            try:
                for number, packet in enumerate(self._receiver.packets()):
                    if number == 0:
                        accepted()
                    if self._inbox.qsize() < _MOST_WAITING:
                        self._inbox.put(_Arrival(number, time.time(), packet))
            except av.FFmpegError as error:
                raise explain(error, self.source) from None
        raise down(self.source, ENDED)
