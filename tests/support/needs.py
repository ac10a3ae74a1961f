"""What a test needs from outside the project. Lacking it, the test skips; in CI, it fails.

Run as a module, it prints the conda-forge packages that would give this machine the programs that it lacks.
"""

import os
import shutil
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT.parent / "shared"
MODELS = {"sface": "models/sface", "small": "models"}  # in it, by embedder

# The package of each program that `make tools` fetches.
_CONDA_FORGE = {
    "docker-compose": "docker-compose",
    "kustomize": "kustomize",
    "mediamtx": "mediamtx",
    "mosquitto": "mosquitto",
    "mosquitto_passwd": "mosquitto",
    "mosquitto_pub": "mosquitto",
    "mosquitto_sub": "mosquitto",
    "nginx": "nginx",
    "openssl": "openssl",
    "pg_ctl": "postgresql",
    "redis-server": "valkey-server",
    "valkey-server": "valkey-server",
}
# Debian's packages of the others, where they are not named after the program.
_DEBIAN = {"cc": "gcc libc6-dev", "promtool": "prometheus", "systemd-analyze": "systemd"}


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def reference(path):
    """A file or folder of the reference material beside the checkout."""
    if not (REFERENCE / path).exists():
        lacking("the reference faces and models in ../shared: see CONTRIBUTING.md")
    return REFERENCE / path


def _find(name):
    """Looks on PATH, then where `make tools` and Debian put programs."""
    folders = [
        ROOT / ".tools/bin",
        ROOT / ".tools/sbin",
        "/usr/sbin",
        *Path("/usr/lib/postgresql").glob("*/bin"),
    ]
    return shutil.which(name, path=os.pathsep.join(map(str, [os.environ["PATH"], *folders])))


def program(name):
    if name in _CONDA_FORGE:
        return _find(name) or lacking(f"{name}: install micromamba, mamba or conda, and run `make tools`")
    return _find(name) or lacking(f"{name} on PATH: on Debian, `apt install {_DEBIAN.get(name, name)}`")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


if __name__ == "__main__":
    print(*sorted({package for name, package in _CONDA_FORGE.items() if not _find(name)}))
