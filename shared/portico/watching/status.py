"""The one answer that the command, the API, the dashboard, MQTT and the metric all give."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from portico.bus.cameras import Part, Problem


@dataclass(frozen=True, slots=True)
class Cause:
    part: Part
    reason: str
    cameras: list[str] = field(default_factory=list)  # those that it leaves unwatched


@dataclass(frozen=True, slots=True)
class Status:
    watching: bool
    problems: list[Cause]
    cameras: dict[str, bool]  # whether each is watched

    def reason_for(self, camera: str) -> str:
        """Empty for a camera that is watched, or is not meant to be."""
        return next((cause.reason for cause in self.problems if camera in cause.cameras), "")


def summarise(cameras: Mapping[str, Problem | None], overall: Problem | None = None) -> Status:
    """`overall` is a problem for every camera, known or not. With no camera, nothing is watched."""
    if not (cameras or overall):
        overall = Problem("capture", "no live camera is running")
    causes = {(overall.part, overall.reason): Cause(overall.part, overall.reason)} if overall else {}
    watched = {}
    for camera, own in sorted(cameras.items()):
        watched[camera] = not (overall or own)
        if problem := overall or own:
            key = problem.part, problem.reason
            causes.setdefault(key, Cause(*key)).cameras.append(camera)
    return Status(not causes, list(causes.values()), watched)
