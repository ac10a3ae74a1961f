"""The alignment stage of one camera: frames in, track messages out."""

from collections.abc import Container

from portico.bus.messages import FromAlignment, FromCapture
from portico.vision.engine import Engine
from portico.vision.geometry import Box


class AlignmentStage:
    """The same checkpoint and messages always give the same output."""

    def __init__(self, engine: Engine, checkpoint: bytes | None = None) -> None: ...

    def process(self, message: FromCapture, settled: Container[str] = ()) -> list[FromAlignment]:
        """Ticks and ends are passed on, after whatever they close. `settled` tracks need no more faces."""
        raise NotImplementedError

    def checkpoint(self) -> bytes:
        raise NotImplementedError

    @property
    def open_tracks(self) -> dict[str, Box]:
        """Each open track's id, and where it was last seen, in the source's pixels."""
        raise NotImplementedError
