"""The sample people as an engine sees them. Describing them takes seconds, so the result is kept."""

import logging
import secrets
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from portico.errors import InputError
from portico.packing import pack, unpack
from portico.settings import Settings
from portico.vision.engine import Engine
from portico.vision.naming.gallery import Gallery
from portico.vision.naming.impostors import shipped_model
from portico.vision.naming.samples import Samples, describe_samples

log = logging.getLogger(__name__)


def empty_gallery(engine: Engine, settings: Settings) -> Gallery:
    """It knows nobody yet, but it knows how strangers score."""
    samples = _samples(engine, settings.cache)
    return Gallery(engine.describer, samples, shipped_model(engine.name), settings.false_name_rate)


def _samples(engine: Engine, cache: Path) -> Samples:
    file = cache / "samples" / f"{version('portico')}-{engine.describer.model_hash}"
    with suppress(OSError, InputError):
        return unpack(file.read_bytes(), Samples)
    log.info("first use of this %s model: learning how strangers score takes a few seconds", engine.name)
    samples = describe_samples(engine)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(secrets.token_hex(8))  # other workers may be doing the same
        draft.write_bytes(pack(samples))
        draft.replace(file)
    except OSError as error:
        log.info(
            "each start will take a few seconds more, since %s cannot be written: %s", cache, error.strerror
        )
    return samples
