"""Serving Prometheus metrics, and those that several stages share. No label holds a person."""

import logging
import math
import time
from collections import deque

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, disable_created_metrics, start_http_server
from prometheus_client.registry import Collector

from portico.errors import SettingsError

log = logging.getLogger(__name__)
disable_created_metrics()  # type: ignore[no-untyped-call]

# With edges at the 250 ms that naming aims for, and the 2 s that lag stays under.
LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60)

# Shedding is heavy where a quarter of the frames of the last 8 s went, at least 2 s apart. Less is a hiccup.
# A worker that runs in fits and starts sheds in bursts, so the seconds in between must not have to show any.
_RECENT_SECONDS, _HEAVY_SECONDS, _HEAVY_SHARE = 8, 2, 0.25

_FRAMES_DROPPED = Counter(
    "portico_frames_dropped_total", "Frames shed or lost on their way to alignment.", ["camera", "reason"]
)
STAGE_SECONDS = Histogram(
    "portico_stage_seconds",
    "Time that a stage spent on one message.",
    ["stage"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1),
)
BACKLOG_AGE = Gauge("portico_backlog_age_seconds", "Age of the oldest waiting entry.", ["stream"])
_LOST = Counter("portico_lost_total", "Work in flight that a failure destroyed.", ["what"])
for _what in ("frames", "tracks", "track_messages"):
    _LOST.labels(_what)


class Shedding:
    """Counts one camera's frames that are shed for one reason, and logs that at most once a minute."""

    def __init__(self, camera: str, reason: str, cause: str) -> None:
        self._camera, self._cause = camera, cause
        self._counter = _FRAMES_DROPPED.labels(camera, reason)
        self._total, self._logged_at = 0, -math.inf
        self._recent: deque[tuple[float, int]] = deque()  # when frames were shed, and how many; 0 is one kept

    def keep(self) -> None:
        """Count a frame that was not shed."""
        self._note(0)

    def is_heavy(self) -> bool:
        """Whether walks are being missed. Ask right after `count`."""
        shed = sum(frames for _, frames in self._recent)
        kept = sum(not frames for _, frames in self._recent)
        times = [at for at, frames in self._recent if frames]
        lasted = times[-1] - times[0] if times else 0
        return lasted >= _HEAVY_SECONDS and shed >= _HEAVY_SHARE * (shed + kept)

    def _note(self, frames: int) -> None:
        now = time.monotonic()
        self._recent.append((now, frames))
        while now - self._recent[0][0] > _RECENT_SECONDS:
            self._recent.popleft()

    def count(self, frames: int = 1) -> None:
        if frames:
            self._note(frames)
        self._counter.inc(frames)
        self._total += frames
        if frames and time.monotonic() - self._logged_at >= 60:
            self._logged_at = time.monotonic()
            log.warning(
                "%s sheds frames (%d so far), so walks may be missed: %s",
                self._camera,
                self._total,
                self._cause,
            )


def count_lost(what: str, count: int, cause: str) -> None:
    if count > 0:
        _LOST.labels(what).inc(count)
        log.warning("lost up to %d %s: %s", count, what.replace("_", " "), cause)


def serve_metrics(address: str, collector: Collector = REGISTRY) -> None:
    """Answer at HOST:PORT for as long as the process lives. With "off", no port is opened."""
    if address == "off":
        return
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal()):
        raise SettingsError(f'the metrics address must be HOST:PORT or "off", not {address}')
    try:
        start_http_server(int(port), host.strip("[]"), collector)
    except (OSError, OverflowError) as error:
        raise SettingsError(f"cannot serve metrics at {address}: {error}") from error
