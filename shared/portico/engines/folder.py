"""A folder of one's own models, described by its `models.toml`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, FiniteFloat, PositiveFloat, ValidationError

from portico.engines.embedder import InputFormat
from portico.errors import ModelError, SettingsError
from portico.settings.file import read_toml
from portico.settings.mistakes import explain
from portico.settings.section import Section

_for_all_channels = BeforeValidator(lambda value: value if isinstance(value, list) else [value] * 3)


@dataclass(frozen=True)
class ModelFiles:
    detector: Path
    embedder: Path
    input_format: InputFormat = field(default_factory=InputFormat)


class _Detector(Section):
    file: Path


class _Embedder(Section):
    file: Path
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: Annotated[tuple[FiniteFloat, FiniteFloat, FiniteFloat], _for_all_channels] = (0, 0, 0)
    std: Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], _for_all_channels] = (1, 1, 1)


class _Manifest(Section):
    detector: _Detector
    embedder: _Embedder


def no_models(cause: str) -> ModelError:
    return ModelError(
        f"{cause}. Give --models a folder with models.toml, or use --engine sift, which needs no models"
    )


def read_folder(folder: Path) -> ModelFiles:
    file = folder / "models.toml"
    if not file.is_file():
        raise no_models(f"there is no {file}")
    try:
        manifest = _Manifest.model_validate(read_toml(file))
    except ValidationError as error:
        raise SettingsError(f"{file}: {explain(error, _Manifest)}") from None
    embedder = manifest.embedder
    files = folder / manifest.detector.file, folder / embedder.file
    for model in files:
        if not model.is_file():
            raise no_models(f"there is no {model}, which models.toml names")
    return ModelFiles(*files, InputFormat(embedder.channels, embedder.mean, embedder.std))
