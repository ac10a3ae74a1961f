"""Settings: a flag beats a variable, which beats `portico.toml`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic_settings
from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from portico.errors import SettingsError
from portico.settings.cameras import Camera, CameraName
from portico.settings.file import SettingsFile
from portico.settings.gateway import GatewaySettings
from portico.settings.mistakes import explain
from portico.settings.mqtt import Mqtt
from portico.settings.retention import Retention
from portico.settings.section import AnyCase
from portico.settings.webhooks import Webhook
from portico.settings.workers import Workers

_Place = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings, AnyCase):
    model_config = SettingsConfigDict(
        env_prefix="PORTICO_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    config: _Place | None = None  # the file that was read, if any
    home: _Place = Field(
        default_factory=lambda: user_data_path("portico"),
        description="The folder for the database and the admin token. Default: your user data folder.",
        examples=["/var/lib/portico"],
    )
    cache: _Place = Field(
        default_factory=lambda: user_cache_path("portico"),
        description="The folder for models; it holds no personal data. Default: your user cache folder.",
        examples=["/var/cache/portico"],
    )
    engine: Literal["neural", "sift"] = Field(
        "neural", description='"neural", or "sift", which needs no download but good photos.'
    )
    models: _Place | None = Field(
        None,
        description="A folder with models.toml. Default: YuNet and SFace, downloaded on first use.",
        examples=["models"],
    )
    execution_provider: str = Field("CPUExecutionProvider", description="Where ONNX Runtime runs the models.")
    false_name_rate: float = Field(
        0.002, gt=0, le=0.1, description="The share of strangers' passages that may be given a name."
    )
    redis: SecretStr | None = Field(
        None,
        description="A Redis URL. Default: `portico run` starts a private server.",
        examples=["redis://:password@localhost:6379/0"],
    )
    database: SecretStr | None = Field(
        None,
        description="A SQLAlchemy URL. Default: SQLite in the home folder.",
        examples=["postgresql+psycopg://portico:password@localhost/portico"],
    )
    token: SecretStr | None = Field(
        None,
        description="The gateway's admin token. Default: made on first start, and kept in the home folder.",
    )
    cameras: dict[CameraName, Camera] = {}
    workers: Workers = Workers.model_validate({})
    retention: Retention = Retention.model_validate({})
    gateway: GatewaySettings = GatewaySettings.model_validate({})
    mqtt: Mqtt | None = None
    webhooks: dict[str, Webhook] = {}

    @classmethod
    def settings_customise_sources(  # type: ignore[override]
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        **_: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, SettingsFile(settings_cls)


def load_settings(**flags: Any) -> Settings:
    """A flag that is None was not given. A table's flags merge with it: `gateway={"listen": ...}`."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise SettingsError(explain(error, Settings)) from None
    except pydantic_settings.SettingsError as error:
        raise SettingsError(f"a PORTICO_ variable for a table or a list must hold JSON: {error}") from None
