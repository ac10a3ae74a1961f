"""The default models: downloaded once from the Hugging Face hub, and checked against their hashes."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from portico.engines.folder import ModelFiles, no_models

_PATIENCE = 10  # seconds without an answer; there is no retry, so that an offline host hears at once
_MAX_BYTES = 100_000_000  # SFace has 39 MB


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    sha256: str


DETECTOR = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
EMBEDDER = HubFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
)


def hub_models(folder: Path, *, download: bool) -> ModelFiles:
    """A file that is missing from `folder`, or damaged, is fetched."""
    for model in (DETECTOR, EMBEDDER):
        if _is_intact(folder / model.name, model):
            continue
        if not download or os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
            raise no_models(f"{model.name} is not in {folder}; `portico models pull` fetches it when online")
        _fetch(model, folder)
    return ModelFiles(folder / DETECTOR.name, folder / EMBEDDER.name)


def _is_intact(file: Path, model: HubFile) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == model.sha256


def _fetch(model: HubFile, folder: Path) -> None:
    """The file takes its name only when whole, so several workers may fetch it at once."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        arrival = Path(scratch, model.name)
        with arrival.open("wb") as stream:
            _download(model, stream)
        if not _is_intact(arrival, model):
            raise no_models(f"the hub's {model.name} does not have the expected SHA-256, and was discarded")
        arrival.replace(folder / model.name)


def _download(model: HubFile, stream: IO[bytes]) -> None:
    import httpx
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress
    from socksio import SOCKSError

    from portico.outbound import http_client

    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{hub}/{model.repository}/resolve/main/{model.name}"
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), DownloadColumn()
    try:
        with (
            http_client(_PATIENCE, follow_redirects=True) as client,
            client.stream("GET", url) as reply,
            Progress(*columns, console=console, disable=not console.is_terminal, transient=True) as bar,
        ):
            if not reply.is_success:
                raise no_models(f"cannot download {model.name}: the hub answered {reply.status_code}")
            task = bar.add_task(model.name, total=int(reply.headers.get("Content-Length", 0)) or None)
            for chunk in reply.iter_bytes():
                bar.advance(task, stream.write(chunk))
                if stream.tell() > _MAX_BYTES:
                    break
    except SOCKSError as error:
        raise no_models(f"cannot download {model.name}: the proxy does not speak SOCKS5") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise no_models(f"cannot download {model.name}: {str(error).rstrip('.') or 'no answer'}") from error
