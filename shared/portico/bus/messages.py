"""The messages between stages. Times are seconds since the epoch, by the capture host's clock."""

from typing import Literal

from msgspec import Struct

from portico.vision.face import Face, Picture
from portico.vision.geometry import Box
from portico.vision.tracking.watch import Watch
from portico.vision.view import CloseUp, Interframe

Direction = Literal["in", "out", "unknown"]


class Message(Struct, frozen=True, kw_only=True, tag=True):
    version: Literal[2] = 2
    camera: str
    opening: str  # random, made each time the source is opened
    at: float  # never goes back within an opening
    source: Literal["live", "file"]
    sent_at: float = 0  # when capture read the frame behind this message; for lag and latency only


class Frame(Message, frozen=True, kw_only=True):
    index: int  # counts the source's frames from 0, skipped ones too
    interval: float = 0  # seconds since capture last looked at the source, whether it sent that frame or not
    luma: Picture  # (height, width), upright; both even
    chroma: Picture | None  # (2, height / 2, width / 2): U and V; None for a grey picture
    full_range: bool = True  # False where luma spans 16 to 235
    reduction: int = 1  # source pixels for each pixel of `luma`
    close_ups: tuple[CloseUp, ...] = ()  # of a reduced frame: where something moved, or came and stayed
    changed: tuple[Box, ...] = ()  # what moved, in the source's pixels; empty for a refresh frame
    noise: float = 0  # of the source, in grey levels
    interframes: tuple[Interframe, ...] = ()
    watch: Watch = Watch()


class Tick(Message, frozen=True, kw_only=True):
    """Time passed, and nothing changed."""


class End(Message, frozen=True, kw_only=True):
    """The source ended or dropped."""

    reason: str = ""  # empty where a file was read to its end


class Sighting(Struct, frozen=True):
    """One frame of a track, in the source's pixels."""

    frame: int
    box: tuple[float, float, float, float]
    eyes: tuple[tuple[float, float], tuple[float, float]] | None  # None: not aligned


class TrackMessage(Message, frozen=True, kw_only=True):
    track: str  # also the passage's id
    number: int  # counts this track's messages from 0
    started_at: float
    faces: tuple[Face, ...]  # the best of those newly aligned
    fused: Face | None = None  # many frames as one, where each is grainy or cut


class TrackUpdate(TrackMessage, frozen=True, kw_only=True):
    pass


class TrackClosed(TrackMessage, frozen=True, kw_only=True):
    """A track's last message. It may bring last faces, or be the only one and bring none."""

    ended_at: float
    direction: Direction
    face_width: float  # the widest that the face got, in the source's pixels
    sightings: tuple[Sighting, ...] | None = None  # only under `Watch.detail`


FromCapture = Frame | Tick | End
FromAlignment = TrackUpdate | TrackClosed | Tick | End
