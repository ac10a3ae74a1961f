import base64
from typing import Literal

from pydantic import Field, HttpUrl, Secret, SecretStr, field_validator

from portico.settings.section import Section

SHORTEST_KEY = 24  # bytes, as Standard Webhooks asks


class Webhook(Section):
    """One receiver of events."""

    url: Secret[HttpUrl] = Field(  # secret, because many services put their token in the path
        description="Where to POST each event.", examples=["https://example.org/portico"]
    )
    secret: SecretStr = Field(
        description="Signs each request. Make one with `openssl rand -base64 32`.", examples=["..."]
    )
    events: tuple[
        Literal["identified", "passage", "passage.updated", "person.updated", "person.erased"], ...
    ] = Field((), description="The types of event to send. Empty is all of them.")
    fresh_for: float = Field(10, gt=0, description="Seconds after which `identified` is no longer sent.")
    recordings: bool = Field(False, description="Whether a recording's `identified` is sent too.")

    @property
    def key(self) -> bytes:
        return _key(self.secret)

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr) -> SecretStr:
        if len(_key(secret)) < SHORTEST_KEY:
            raise ValueError(
                f"must be {SHORTEST_KEY} or more bytes in base64: make one with `openssl rand -base64 32`"
            )
        return secret


def _key(secret: SecretStr) -> bytes:
    try:
        return base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
    except ValueError:
        return b""
