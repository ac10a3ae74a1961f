from pathlib import Path
from typing import Annotated

from pydantic import AnyUrl, Field, SecretStr, StringConstraints, UrlConstraints, field_validator

from portico.settings.section import Section

TopicPrefix = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)]


class Mqtt(Section):
    """Publishing to an MQTT broker."""

    url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=["mqtt", "mqtts"], host_required=True)] = Field(
        description="The broker, which must speak MQTT 5. With mqtts:// the connection uses TLS.",
        examples=["mqtt://localhost:1883"],
    )
    username: str | None = Field(None, description="Who to sign in as.", examples=["portico"])
    password: SecretStr | None = Field(None, description="That user's password.", examples=["..."])
    ca_file: Path | None = Field(
        None, description="Certificates to trust in place of the system's.", examples=["/etc/portico/ca.pem"]
    )
    prefix: TopicPrefix = Field(
        "portico", description="Starts every topic. Two sites that share a broker need one each."
    )
    home_assistant: bool = Field(
        True, description="Whether to announce cameras and people to Home Assistant."
    )
    discovery_prefix: TopicPrefix = Field("homeassistant", description="Where Home Assistant looks for them.")
    fresh_for: float = Field(10, gt=0, description="Seconds after which `identified` is no longer sent.")
    recordings: bool = Field(False, description="Whether recordings send `identified` and set `last_seen`.")

    @field_validator("url")
    @classmethod
    def _holds_no_secret(cls, url: AnyUrl) -> AnyUrl:
        if url.username or url.password:
            raise ValueError("give `username` and `password` as settings of their own, not in the URL")
        return url
