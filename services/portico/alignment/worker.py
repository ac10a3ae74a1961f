"""The alignment worker: it owns its share of the cameras, and divides its time fairly among them."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from portico.alignment.camera import FencedError, OwnedCamera, StageError, Usage
from portico.bus.connection import Bus, connect
from portico.bus.frames import claim_cameras, read_feedback, read_frames
from portico.bus.loop import consume
from portico.bus.membership import Membership, Pulse
from portico.metrics import BACKLOG_AGE, count_lost
from portico.settings import Settings
from portico.vision.engine import Engine

_MAX_FACES_BYTES = 128 << 20  # minutes of a busy door; with more waiting for recognition, frames wait
_SHORT_QUEUE = 8  # messages for each recognition worker: work for longer than a pause
_THROTTLE_SECONDS = 5
_PAUSE, _FEEDBACK_SECONDS = 0.02, 0.05
_CLAIM_SECONDS = 0.25  # between looks for a camera, while it has none
_LAST_SECONDS = 3  # for frames that still wait when the last worker stops

log = logging.getLogger(__name__)


class AlignmentWorker:
    def __init__(self, bus: Bus, engine: Engine, membership: Membership) -> None:
        self._bus, self._engine, self._membership = bus, engine, membership
        self._cameras: dict[str, OwnedCamera] = {}
        self._pulse, self._usage = Pulse(), Usage()
        self._throttled_until = self._feedback_at = 0.0

    def on_beat(self, pulse: Pulse) -> None:
        if pulse.emptied:
            count_lost("track_messages", self._pulse.faces_waiting, "Redis came back empty")
            for camera in self._cameras.values():
                camera.settled.clear()  # their evidence has to be gathered again
        self._pulse = pulse
        BACKLOG_AGE.labels("frames").set(max((camera.lag for camera in self._cameras.values()), default=0))
        # After a restart of Redis, the other workers get one beat in which to keep what they had.
        self._claim(take_more=not pulse.emptied)
        if pulse.emptied:
            self._commit_all()  # until then, the open tracks are in this process alone

    def step(self, seconds: float) -> bool:
        if not self._cameras:
            time.sleep(min(seconds, _CLAIM_SECONDS))
            self._claim(take_more=not self._pulse.emptied)
            return False
        busy = self._fetch(seconds)
        for camera in list(self._cameras.values()):
            with self._minding(camera):
                camera.tend(self._pulse)
        if busy and (chosen := self._choose()):
            with self._minding(chosen):
                chosen.advance()
        elif any(camera.next for camera in self._cameras.values()):
            time.sleep(_PAUSE)
        return busy

    def finish(self) -> None:
        """Open tracks pass to the workers that stay. The last worker to go closes them, on every camera."""
        self._commit_all()
        if self._membership.leave_unless_last():
            return
        self._claim(take_more=True)
        deadline = time.monotonic() + _LAST_SECONDS
        while self._cameras and time.monotonic() < deadline and self.step(_PAUSE):
            pass
        for camera in self._cameras.values():
            camera.close_tracks()
        self._commit_all()

    def _claim(self, *, take_more: bool) -> None:
        tracking = [camera.name for camera in self._cameras.values() if camera.open_tracks]
        share = claim_cameras(self._bus, self._membership.name, tracking, take_more=take_more)
        for name in self._cameras.keys() - share.cameras:
            self._lose(self._cameras[name])
        for name in share.cameras:
            if name not in self._cameras:
                self._load(name)
            self._cameras[name].previewed = name in share.watched
        for camera in sorted(self._cameras.values(), key=lambda camera: not camera.open_tracks)[share.size :]:
            with self._minding(camera):
                camera.hand_over()
                self._drop(camera)

    def _fetch(self, seconds: float) -> bool:
        """Tells whether any camera has something to do."""
        hungry = {name: camera.done_up_to for name, camera in self._cameras.items() if not camera.next}
        busy = len(hungry) < len(self._cameras)
        entries = read_frames(self._bus, hungry, 0 if busy else seconds) if hungry else {}
        for name in hungry:
            self._cameras[name].receive(entries.get(name))
        return busy or bool(entries)

    def _choose(self) -> OwnedCamera | None:
        if self._pulse.faces_bytes > _MAX_FACES_BYTES:
            return None
        waiting = [camera for camera in self._cameras.values() if camera.next]
        # No file's frame is urgent, so among those the order of arrival decides.
        waiting.sort(key=lambda camera: camera.next.id if camera.next else b"")
        if self._must_hold_back():
            busy = self._usage.faces.over_share()
            waiting = [camera for camera in waiting if not (camera.can_wait or camera.name in busy)]
        shares = self._usage.faces if time.monotonic() < self._throttled_until else self._usage.seconds
        slack = {camera.name: camera.slack(self._pulse) for camera in waiting}
        return self._cameras[shares.choose(slack)] if slack else None

    def _must_hold_back(self) -> bool:
        """Once recognition has fallen behind, its queue is kept short for as long as it keeps filling.

        Learns which tracks are settled, too.
        """
        now = time.monotonic()
        if self._throttled_until <= now < self._feedback_at:
            return False
        unsettled = {
            track: camera
            for camera in self._cameras.values()
            for track in camera.open_tracks
            if track not in camera.settled
        }
        feedback, self._feedback_at = read_feedback(self._bus, list(unsettled)), now + _FEEDBACK_SECONDS
        for track in feedback.settled:
            unsettled[track].settled.add(track)
        hold_back = (feedback.behind or now < self._throttled_until) and feedback.waiting >= _SHORT_QUEUE
        if hold_back:
            self._throttled_until = now + _THROTTLE_SECONDS
        return hold_back

    def _commit_all(self) -> None:
        for camera in list(self._cameras.values()):
            with self._minding(camera):
                camera.commit()

    @contextmanager
    def _minding(self, camera: OwnedCamera) -> Iterator[None]:
        try:
            yield
        except FencedError:
            self._lose(camera, fenced=True)
        except StageError as error:
            self._drop(camera)
            self._load(camera.name, failure=str(error))

    def _load(self, name: str, failure: str = "") -> None:
        self._cameras[name] = OwnedCamera(
            self._bus, name, self._engine, self._membership, self._usage, failure
        )
        log.debug("took camera %s", name)

    def _lose(self, camera: OwnedCamera, *, fenced: bool = False) -> None:
        if self._pulse.emptied:
            count_lost("tracks", len(camera.open_tracks), "Redis came back empty")
        elif fenced or camera.open_tracks:
            log.warning("another worker has taken camera %s over", camera.name)
        self._drop(camera)

    def _drop(self, camera: OwnedCamera) -> None:
        del self._cameras[camera.name]
        camera.forget()


def align(settings: Settings, engine: Engine, stop: Event) -> None:
    engine.finder  # noqa: B018 (loaded now, so that a lease is not held by a worker that is not ready)
    with connect(settings) as bus:
        membership = Membership(bus, "alignment", engine, settings.workers.lease_seconds)
        consume(AlignmentWorker(bus, engine, membership), membership, stop)
