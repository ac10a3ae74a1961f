"""The capture stage of one opening of one source: raw frames in, messages out."""

import copy
import math
import secrets
from typing import Any, Literal

from av import VideoFrame

from portico.bus.messages import End, Frame, Tick
from portico.capture.gate import CELLS, Gate
from portico.capture.interframes import SkippedFrames
from portico.capture.raw import RawFrame, undecoded
from portico.capture.upright import UprightFrame
from portico.settings.cameras import Camera
from portico.vision.exposure import noise_of
from portico.vision.geometry import Box, merge_overlapping
from portico.vision.tracking.watch import Watch
from portico.vision.view import CloseUp, middle_band

_REFRESH_EVERY = 1.0  # seconds, as are the next three
_TICK_EVERY = 0.5
IDLE_TICK_EVERY = 2.0
_IDLE_AFTER = 5.0  # by then every track has closed
_MOST_RAW_PIXELS = 1920 * 1080  # of one frame's close-ups; more are worth the CPU that JPEG costs


def watch_of(camera: Camera, *, every_frame: bool = False, detail: bool = False) -> Watch:
    return Watch(camera.zone, camera.min_face, camera.approaching, every_frame, detail)


class CaptureStage:
    def __init__(self, name: str, camera: Camera, watch: Watch, source: Literal["live", "file"]) -> None:
        self.name, self.camera, self.watch, self.source = name, camera, watch, source
        self.onsets = 0  # how often motion has begun at an empty door
        self.reopen()

    def reopen(self) -> None:
        """Begins anew, where the next frame does not show what came right after the last."""
        self.opening = secrets.token_hex(8)
        self.at = 0.0
        self.size: tuple[int, int] | None = None  # of the source, upright
        self._analysed_at = self._frame_at = self._message_at = self._moved_at = -math.inf
        self.wanted = False
        self._passed_over = 0  # frames that were due and undecoded; the next picture stands for them
        self._skipped = SkippedFrames(self.camera)
        self._gate: Gate | None = None
        self._gated: object = None  # what the gate was made for

    @property
    def is_idle(self) -> bool:
        """Whether nobody has moved, stood there or watched the preview for a while."""
        return self._gate is not None and not self.wanted and self.at - self._frame_at > _IDLE_AFTER

    def differs(self, frame: VideoFrame, pixel_shape: float) -> bool:
        """Whether a later frame would count as changed. Asking leaves the gate as it is."""
        upright = UprightFrame(frame, pixel_shape, self.camera)
        if self._gate is None or self._gated != (upright.size, self.watch.zone):
            return True
        return bool(copy.deepcopy(self._gate).changes(upright.thumbnail(CELLS), self.at))

    def process(self, raw: RawFrame, wanted: bool = False) -> Frame | Tick | None:
        """`wanted`: a track is open or a preview is watched. Only a paced source may say so."""
        interval, self.wanted = raw.at - self._analysed_at, wanted
        due = self._is_due(raw.at)
        if raw.decode is undecoded:  # it keeps the stride, so that the same frames are picked as without
            self._passed_over += due
            self._skipped.clear()
            return self._tick_if_due(raw.read_at) if due else None
        if not (due or self._passed_over):
            self._skipped.hold(raw)
            return None
        message = None
        if (frame := raw.decode()) is not None:
            message = self._analyse(raw, UprightFrame(frame, raw.pixel_shape, self.camera), interval, wanted)
        self._skipped.clear()
        self._passed_over = 0
        return message

    def tick(self, now: float) -> Tick:
        return Tick(**self._heading(now))

    def end(self, now: float, reason: str = "") -> End:
        return End(**self._heading(now), reason=reason)

    def _analyse(
        self, raw: RawFrame, upright: UprightFrame, interval: float, wanted: bool
    ) -> Frame | Tick | None:
        self.size, changed = upright.source_size, self._changes(upright)
        if changed or self.watch.every_frame or self._needs_refresh(wanted):
            self._frame_at = self._message_at = self.at
            luma, noise = upright.luma(), noise_of(upright.close_up(middle_band(upright.box)).luma)
            return Frame(
                **self._heading(raw.read_at),
                index=raw.index,
                interval=interval if 0 < interval < math.inf else 0,
                luma=luma,
                chroma=upright.chroma(),
                full_range=upright.full_range,
                reduction=upright.reduction,
                close_ups=self._close_ups(upright, changed),
                changed=changed,
                noise=noise,
                interframes=self._skipped.worth_sending(upright, changed, noise),
                watch=self.watch,
            )
        return self._tick_if_due(raw.read_at)

    def _tick_if_due(self, read_at: float) -> Tick | None:
        idle = self.at - self._frame_at > _IDLE_AFTER
        if self.at - self._message_at < (IDLE_TICK_EVERY if idle else _TICK_EVERY):
            return None
        self._message_at = self.at
        return self.tick(read_at)

    def _is_due(self, at: float) -> bool:
        """Picks the frame nearest to each step, so that a steady source is sampled at a steady stride."""
        interval, self.at = at - self.at, max(at, self.at)
        if self.watch.every_frame or at + interval / 2 - self._analysed_at >= 1 / self.camera.analysis_rate:
            self._analysed_at = at
            return True
        return False

    def _changes(self, upright: UprightFrame) -> tuple[Box, ...]:
        thumbnail = upright.thumbnail(CELLS)
        view = upright.size, self.watch.zone
        if self._gate is None or self._gated != view:
            self._gate, self._gated = Gate(thumbnail, self.at, self.watch.zone), view
            self._moved_at = self.at
            return (upright.box,)
        if self.watch.every_frame:
            return (upright.box,)
        if cells := self._gate.changes(thumbnail, self.at, 1 + self._passed_over):
            self.onsets += self.at - self._moved_at > _IDLE_AFTER
            self._moved_at = self.at
        return self._in_pixels(cells, upright)

    def _close_ups(self, upright: UprightFrame, changed: tuple[Box, ...]) -> tuple[CloseUp, ...]:
        """Faces keep the source's pixels wherever somebody moves or stands."""
        if upright.reduction == 1 or self._gate is None:
            return ()
        boxes = merge_overlapping([*changed, *self._in_pixels(self._gate.occupants(), upright)])
        close_ups = map(upright.close_up, boxes)
        too_many = sum(box.area for box in boxes) > _MOST_RAW_PIXELS
        return tuple(map(CloseUp.compressed, close_ups) if too_many else close_ups)

    def _in_pixels(self, cells: list[Box], upright: UprightFrame) -> tuple[Box, ...]:
        assert self._gate is not None
        rows, columns = self._gate.in_zone.shape
        return tuple(
            box.stretched(upright.box.width / columns, upright.box.height / rows).rounded() for box in cells
        )

    def _needs_refresh(self, wanted: bool) -> bool:
        if self._gate is None or self.at - self._frame_at < _REFRESH_EVERY - 0.1:
            return False
        if wanted or self.source == "live":
            return wanted
        # A file runs ahead of alignment and must give the same each time, so it goes by the picture alone.
        return self._gate.occupied

    def _heading(self, read_at: float) -> dict[str, Any]:
        return {
            "camera": self.name,
            "opening": self.opening,
            "at": self.at,
            "source": self.source,
            "sent_at": read_at,
        }
