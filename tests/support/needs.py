"""What a test needs from outside the project. Lacking it, the test skips; in CI, it fails."""

import os
import shutil
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT.parent / "shared"
MODELS = {"sface": "models/sface", "small": "models"}  # in it, by embedder


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def reference(path):
    """A file or folder of the reference material beside the checkout."""
    if not (REFERENCE / path).exists():
        lacking(f"../shared/{path}")
    return REFERENCE / path


def program(name):
    """Looks on PATH, then where `.ci/run` and Debian's PostgreSQL put programs."""
    folders = [ROOT / ".tools/bin", ROOT / ".tools/sbin", *Path("/usr/lib/postgresql").glob("*/bin")]
    found = shutil.which(name, path=os.pathsep.join(map(str, [os.environ["PATH"], *folders])))
    return found or lacking(f"{name} on PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
