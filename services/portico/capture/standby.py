"""Leaving an empty door's video undecoded, without missing anybody.

The packets since the last key frame are held. They are decoded as soon as a sign stirs, or if the next key
frame differs from the empty door. Otherwise they are let go. So whoever is in view at a key frame is seen
whatever the signs say, and the signs only have to tell of those who come and go in between.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from av import VideoFrame

from portico.capture.decoding import Decoder, VideoPacket
from portico.capture.packet_sizes import PacketSizes
from portico.capture.raw import Decode, Timeline, undecoded
from portico.capture.stage import CaptureStage

Label = TypeVar("Label")

_LONGEST_HOLD = 5.1  # seconds, which a slow walker's first frame may be late by; just over a usual setting
_MOST_PACKETS, _MOST_BYTES = 600, 32 << 20
_FEWEST_PACKETS = 4  # from one key frame to the next; with fewer there is nothing to save
_SLACK = 1.0  # seconds by which a sign may stir before or after the gate sees motion
_PROOFS_AFTER_MISS = 3


class Sign(Protocol):
    """A cheap way to tell that something moves."""

    @property
    def is_clear(self) -> bool:
        """Whether it could tell of the smallest walker now."""

    @property
    def stirs(self) -> bool: ...


class Decoded(NamedTuple, Generic[Label]):
    label: Label  # of the packet that brought it
    stamp: float | None
    decode: Decode
    is_keyframe: bool = False


@dataclass(slots=True)
class _Record:
    """How a sign has done against the motion gate."""

    sign: Sign
    proofs_owed: int  # motions that it must tell of before it is trusted
    stirred_at: float = -math.inf

    @property
    def is_trusted(self) -> bool:
        return not self.proofs_owed and self.sign.is_clear

    def judge(self, motion_at: float) -> None:
        told = self.stirred_at >= motion_at - _SLACK
        self.proofs_owed = max(self.proofs_owed - 1, 0) if told else _PROOFS_AFTER_MISS


class Standby(Generic[Label]):
    """Gives one frame for each of the video's, in order. Those that were let go are `undecoded`.

    `stage` must have taken each frame before the next is asked for. Without one, everything is decoded.
    """

    def __init__(self, decoder: Decoder, stage: CaptureStage | None, substream: Sign | None = None) -> None:
        self._decoder = decoder
        self._stage = stage if stage and stage.camera.standby and decoder.is_h26x else None
        self._sizes = PacketSizes(stage.camera.min_face if stage else 0)
        self._records = [_Record(self._sizes, 0)]
        if substream:  # it may show another place altogether
            self._records.append(_Record(substream, 1))
        self._clock = Timeline(0, 1 / decoder.rate, math.inf)
        self._key_at, self._packets, self._bytes = -math.inf, 0, 0  # since the last key frame
        self._held: list[tuple[VideoPacket, Label]] = []
        self._key_picture: VideoFrame | None = None  # of the first held packet
        self._onsets, self._onset_at = 0, math.inf

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def feed(self, packet: VideoPacket, label: Label) -> Iterator[Decoded[Label]]:
        may_hold = self._take_note(packet)
        if may_hold and packet.is_keyframe:
            yield from self._start_holding(packet, label)
        elif may_hold and self._held:
            self._held.append((packet, label))
        else:
            yield from self.wake()
            yield from self._decode(packet, label)

    def wake(self) -> Iterator[Decoded[Label]]:
        """Decodes what is held."""
        held, self._held, self._key_picture = self._held, [], None
        for packet, label in held:
            yield from self._decode(packet, label)

    def _take_note(self, packet: VideoPacket) -> bool:
        """Shows the packet to the signs, and tells whether it may lie undecoded with those before it."""
        if self._stage is None or not packet.size:
            return False
        now = self._clock.advance(self._decoder.decoding_time(packet))
        self._sizes.note(packet.size, packet.is_keyframe, now, self._decoder.pixels)
        self._audit(self._stage.onsets, now)
        may_hold = self._stage.is_idle and self._may_hold(packet, now, self._stage.camera.shortest_visit)
        if packet.is_keyframe:
            self._key_at, self._packets, self._bytes = now, 0, 0
        self._packets, self._bytes = self._packets + 1, self._bytes + packet.size
        return may_hold

    def _may_hold(self, packet: VideoPacket, now: float, shortest_visit: float) -> bool:
        trusted = [record.sign for record in self._records if record.is_trusted]
        longest = _LONGEST_HOLD if trusted else min(shortest_visit, _LONGEST_HOLD)
        can_begin = self._packets >= _FEWEST_PACKETS and (self.is_holding or self._decoder.can_restart)
        return (
            not any(sign.stirs for sign in trusted)
            and now - self._key_at <= longest + 1e-3
            and self._packets < _MOST_PACKETS
            and self._bytes + packet.size <= _MOST_BYTES
            and (can_begin or not packet.is_keyframe)
        )

    def _audit(self, onsets: int, now: float) -> None:
        """Whenever the gate sees motion begin, each sign should have stirred."""
        for record in self._records:
            if record.sign.stirs:
                record.stirred_at = now
        if onsets != self._onsets:
            self._onsets, self._onset_at = onsets, now
        if now >= self._onset_at + _SLACK:
            for record in self._records:
                record.judge(self._onset_at)
            self._onset_at = math.inf

    def _start_holding(self, key: VideoPacket, label: Label) -> Iterator[Decoded[Label]]:
        assert self._stage is not None
        if not self._held:
            yield from (Decoded(label, *frame) for frame in self._decoder.drain(key))
        picture = self._decoder.peek(key)
        if picture and self._stage.is_idle and not self._stage.differs(picture, self._decoder.pixel_shape):
            yield from self._let_go()
            self._held, self._key_picture = [(key, label)], picture
        else:
            yield from self.wake()
            yield from self._decode(key, label)

    def _let_go(self) -> Iterator[Decoded[Label]]:
        packets, picture = [packet for packet, _ in self._held], self._key_picture
        for packet, (_, label) in zip(self._decoder.as_shown(packets), self._held, strict=True):
            decode = (lambda: picture) if packet.is_keyframe else undecoded
            yield Decoded(label, self._decoder.showing_time(packet), decode, packet.is_keyframe)

    def _decode(self, packet: VideoPacket, label: Label) -> Iterator[Decoded[Label]]:
        for stamp, decode in self._decoder.feed(packet):
            yield Decoded(label, stamp, decode, packet.is_keyframe)
