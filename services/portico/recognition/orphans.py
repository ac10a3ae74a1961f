"""Every `identified` gets its `passage`, even if a failure destroyed the track or its closing message."""

import time
from dataclasses import dataclass
from datetime import datetime

from portico.bus import faces
from portico.bus.connection import Bus
from portico.bus.evidence import came_through, load_progress
from portico.bus.frames import is_tracked
from portico.bus.keys import STATE_LIFE
from portico.bus.messages import TrackClosed
from portico.packing import pack
from portico.relay import recent_cursor
from portico.store import Store
from portico.store.events import CursorExpiredError, Event

CHECK_SECONDS = 10
MISSES = 3  # checks in a row; after a restart of Redis, alignment says within 2 s what it still follows


@dataclass
class _Walk:
    identified: Event
    ours: bool
    misses: int = 0
    last_entry: bytes = b""  # of the faces stream at the first miss: a real closing message is no later


class Orphans:
    """Somebody who stands at the door is never closed, since alignment goes on listing their track.

    A walk that this Redis is not known to have carried may be another pipeline's, and is given an hour.
    """

    def __init__(self, store: Store, bus: Bus) -> None:
        self._store, self._bus = store, bus
        self._seq: int | None = None
        self._open: dict[str, _Walk] = {}
        self._named_here: set[str] = set()

    def adopt(self, track: str) -> None:
        """This worker named it, which a Redis that comes back empty cannot tell."""
        self._named_here.add(track)

    def check(self, misses: int = MISSES) -> None:
        self._catch_up()
        for track, walk in list(self._open.items()):
            walk.ours = walk.ours or came_through(self._bus, track)
            if is_tracked(self._bus, walk.identified.data["camera"], track):
                walk.misses = 0
                continue
            if not walk.misses:
                walk.last_entry = faces.last_waiting(self._bus)
            walk.misses += 1
            old = time.time() - walk.identified.stored_at.timestamp() > STATE_LIFE
            due = walk.misses >= misses and (walk.ours or old)
            if due and not faces.still_waiting(self._bus, walk.last_entry):
                self._catch_up()  # another worker may just have stored it
                if track in self._open:
                    faces.send(self._bus, pack(self._closing(track, walk.identified)))
                    del self._open[track]

    def _catch_up(self) -> None:
        try:
            self._seq = recent_cursor(self._store) if self._seq is None else self._seq
            while events := self._store.events.after(self._seq, types=("identified", "passage")):
                for event in events:
                    track, self._seq = event.data["id"], event.seq
                    if event.type == "identified":
                        self._open[track] = _Walk(event, ours=track in self._named_here)
                    else:
                        self._open.pop(track, None)
        except CursorExpiredError:
            self._seq = None
        self._named_here.clear()

    def _closing(self, track: str, identified: Event) -> TrackClosed:
        """Its number leaves a gap, so the real one is counted as lost and the name is looked up."""
        camera, at = identified.data["camera"], datetime.fromisoformat(identified.data["at"]).timestamp()
        return TrackClosed(
            camera=camera,
            opening="",
            at=at,
            source=identified.data.get("source", "live"),
            track=track,
            number=load_progress(self._bus, track).next + 1,
            started_at=at,
            faces=(),
            ended_at=at,
            direction="unknown",
            face_width=0,
        )
