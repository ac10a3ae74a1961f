import os
from pathlib import Path

import pytest

# As in the commands, and before NumPy loads: thread pools only slow small arrays down.
for threads in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(threads, "1")

# Each file of tests/fixtures holds the fixtures for one server or kind of input.
pytest_plugins = [
    f"tests.fixtures.{file.stem}" for file in sorted(Path(__file__).parent.glob("fixtures/[!_]*.py"))
]


@pytest.fixture(autouse=True)
def isolated_settings(monkeypatch, tmp_path):
    """No test sees the developer's own settings, data or proxy."""
    for name in list(os.environ):
        if name.startswith("PORTICO_") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PORTICO_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
