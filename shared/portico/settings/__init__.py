"""Settings: a flag beats a variable, which beats `portico.toml`."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from portico.settings.cameras import Camera
from portico.settings.gateway import Gateway
from portico.settings.mqtt import Mqtt
from portico.settings.retention import Retention
from portico.settings.webhooks import Webhook
from portico.settings.workers import Workers


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PORTICO_", env_nested_delimiter="__", frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("portico"))
    engine: Literal["neural", "sift"] = "neural"
    models: Path | None = None
    execution_provider: str = "CPUExecutionProvider"
    false_name_rate: float = Field(0.002, gt=0, le=0.1)
    redis: SecretStr | None = None
    database: SecretStr | None = None
    token: SecretStr | None = None
    cameras: dict[str, Camera] = {}
    workers: Workers = Workers()
    retention: Retention = Retention()
    gateway: Gateway = Gateway()
    mqtt: Mqtt | None = None
    webhooks: dict[str, Webhook] = {}


def load_settings(**flags: object) -> Settings:
    """A flag that is None was not given."""
    return Settings(**{name: value for name, value in flags.items() if value is not None})
