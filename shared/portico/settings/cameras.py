import re
from typing import Annotated, Literal

from pydantic import Field, SecretStr, StringConstraints, field_validator

from portico.settings.section import Section

MAX_CAMERAS = 64  # for one capture process: each camera takes two threads and a decoder's buffers
# Names become part of Redis keys, MQTT topics, URLs and metric labels.
NAME_PATTERN = r"\w[\w .-]{0,63}"
POOR_SHARE, ENOUGH_PASSAGES = 0.25, 10  # rules of thumb for advice; the Prometheus alert has the same share

CameraName = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")]
Share = Annotated[float, Field(ge=0, le=1)]


class Camera(Section):
    """One camera."""

    source: SecretStr | None = Field(
        default=None,
        description="An RTSP or HTTP URL, a device, a video file or a folder of frames.",
        examples=["rtsp://user:password@192.168.1.20/stream1"],
    )
    substream: SecretStr | None = Field(
        default=None,
        description="The URL of the same camera's small stream, which tells when to decode the large one.",
        examples=["rtsp://user:password@192.168.1.20/stream2"],
    )
    standby: bool = Field(default=True, description="Whether an empty door's video may be left undecoded.")
    shortest_visit: float = Field(
        default=0,
        ge=0,
        description="Seconds that everybody stays in view. Key frames that are no further apart can "
        "then watch an empty door alone.",
    )
    zone: tuple[tuple[Share, Share], ...] = Field(
        default=(),
        max_length=100,
        description="The polygon to watch, as [x, y] shares of the upright picture. Empty is everywhere.",
    )
    min_face: int = Field(
        default=40, ge=10, description="The narrowest face that makes a passage, in pixels."
    )
    approaching: Literal["in", "out"] = Field(
        default="in", description="What walking towards the camera means."
    )
    rotation: Literal[0, 90, 180, 270] = Field(
        default=0, description="Degrees clockwise that turn the picture upright."
    )
    aspect: str | None = Field(
        default=None,
        description="The upright picture's true shape, for a stream that is squeezed and does not say so.",
        examples=["16:9"],
    )
    analysis_rate: float = Field(default=6.5, ge=1, le=120, description="Frames a second to look at.")
    longest_side: int = Field(
        default=960, ge=160, description="Longer pictures travel as an overview of this size, with close-ups."
    )
    folder_rate: float = Field(
        default=15, gt=0, le=1000, description="Frames a second in a folder of frames."
    )
    frame_rate: float | None = Field(
        default=None,
        gt=0,
        le=1000,
        description="Frames a second in a recording that has no timestamps, such as a bare .h265 file.",
        examples=[10],
    )
    rtsp_transport: Literal["tcp", "udp"] = Field(default="tcp", description="How RTSP carries the video.")
    open_timeout: float = Field(default=60, gt=0, description="Seconds that the camera may take to start.")
    read_timeout: float = Field(
        default=5, gt=0, description="Seconds without a picture until it counts as down."
    )
    hardware_decoder: str | None = Field(
        default=None,
        description='What decodes the video: "cuda", or "videotoolbox" on a Mac.',
        examples=["cuda"],
    )
    ffmpeg_options: dict[str, str] = Field(
        default={}, description="Further options for FFmpeg's input.", examples=[{"video_size": "1280x720"}]
    )

    @property
    def shape(self) -> float | None:
        """`aspect` as width over height."""
        return _ratio(self.aspect) if self.aspect else None

    @field_validator("aspect")
    @classmethod
    def _is_a_shape(cls, aspect: str | None) -> str | None:
        if aspect is not None and not 0.1 <= _ratio(aspect) <= 10:
            raise ValueError('give the width and the height, such as "16:9" or "4:3"')
        return aspect

    @field_validator("zone")
    @classmethod
    def _is_a_polygon(cls, zone: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        if 0 < len(zone) < 3:
            raise ValueError("a zone needs at least three corners")
        return zone


def _ratio(aspect: str) -> float:
    """0 for what is not a ratio."""
    sides = re.fullmatch(r" *(\d{1,5}(?:\.\d+)?) *[:/xX×] *([1-9]\d{0,4}) *", aspect)
    return float(sides[1]) / float(sides[2]) if sides else 0
