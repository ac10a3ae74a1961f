"""From settings to an engine: where its model files come from, and how they are loaded."""

from functools import partial

from portico.engines.folder import ModelFiles, read_folder
from portico.engines.hub import hub_models
from portico.settings import Settings
from portico.vision.describer import Describer
from portico.vision.engine import Engine
from portico.vision.finding.finder import Finder


def load_engine(settings: Settings, *, download: bool = True) -> Engine:
    """Raises `ModelError` at once if the files cannot be had. The models themselves load when first used."""
    if settings.engine == "sift":
        return Engine("sift", Finder.sift, _sift_describer)
    files, provider = model_files(settings, download=download), settings.execution_provider
    return Engine(
        "neural", partial(_neural_finder, files, provider), partial(_neural_describer, files, provider)
    )


def model_files(settings: Settings, *, download: bool = True) -> ModelFiles:
    if settings.models is not None:
        return read_folder(settings.models)
    return hub_models(settings.cache / "models", download=download)


def _sift_describer() -> Describer:
    from portico.vision.regions.describer import RegionDescriber

    return RegionDescriber()


def _neural_finder(files: ModelFiles, provider: str) -> Finder:
    from portico.engines.yunet import YuNet

    return Finder(YuNet(files.detector, provider))


def _neural_describer(files: ModelFiles, provider: str) -> Describer:
    from portico.engines.embedder import OnnxEmbedder
    from portico.vision.embedding.describer import NeuralDescriber

    return NeuralDescriber(OnnxEmbedder(files.embedder, files.input_format, provider))
