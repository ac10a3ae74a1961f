from typing import Literal

from pydantic import Field

from portico.settings.section import Section


class Workers(Section):
    """The worker processes and their streams."""

    metrics: Literal["off"] | str = Field(
        "off",
        description='Where a worker, or `run` for all of its workers, serves metrics: "127.0.0.1:9464".',
    )
    alignment: int = Field(1, ge=1, le=64, description="How many alignment workers `run` starts.")
    recognition: int = Field(1, ge=1, le=64, description="How many recognition workers `run` starts.")
    lease_seconds: float = Field(
        4, ge=0.5, le=60, description="How long a worker may be silent before another takes its work."
    )
    hang_seconds: float = Field(
        15, ge=5, le=3600, description="How long a worker may be stuck before it is ended and replaced."
    )
    camera_backlog_mb: int = Field(
        96, ge=1, description="The most that one camera's frames may take up in Redis."
    )
