import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from portico import samples
from portico.cli.demo import ENROLLED, WALKS
from tests.support.demo import assert_right_names
from tests.support.needs import free_port, program, reference
from tests.support.waiting import until

DEMO = [sys.executable, "-m", "portico.cli", "demo"]


@pytest.fixture
def scratch(monkeypatch):
    """Where the demo makes its home. It is short, since Redis's socket goes there too."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(program('redis-server')).parent}")
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


@pytest.mark.slow
def test_with_models_it_is_neural_and_a_real_site_sees_nothing_of_it(scratch, monkeypatch, tmp_path):
    monkeypatch.setenv("PORTICO_REDIS", f"redis://127.0.0.1:{free_port()}")
    (tmp_path / "portico.toml").write_text(
        f'database = "sqlite:///site.db"\nmodels = "{reference("models")}"'
    )
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    done = subprocess.run(DEMO, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Engine: neural" in done.stderr
    assert_right_names(done.stdout, "neural")
    assert [file.name for file in tmp_path.iterdir()] == ["portico.toml"]
    assert not list(scratch.iterdir())  # ONNX Runtime's telemetry, if on, leaves a file there too


@pytest.mark.slow
def test_on_a_terminal_its_link_signs_in_and_ctrl_c_leaves_nothing(scratch, tmp_path):
    terminal, ours = pty.openpty()
    os.set_blocking(terminal, False)
    screen = bytearray()

    def shown():
        with suppress(BlockingIOError):
            screen.extend(os.read(terminal, 65536))
        return screen.decode(errors="replace")

    with subprocess.Popen(DEMO, stdout=ours, stderr=ours) as demo:
        try:
            link = until(lambda: re.search(r"(http://127\.0\.0\.1:\d+/)#token=(\S+)\s", shown()), 120)
            with httpx.Client(base_url=link[1], trust_env=False, timeout=30) as browser:
                browser.post("api/v1/session", json={"token": link[2]}).raise_for_status()
                named = until(lambda: browser.get("api/v1/passages").json()["items"])[-1]["person"]
        finally:
            demo.send_signal(signal.SIGINT)
    assert (demo.returncode, named) == (0, samples.name(WALKS[0].person))
    until(lambda: f"{named} went in" in shown())
    assert not list(scratch.iterdir())
    os.close(terminal), os.close(ours)


@pytest.mark.slow
def test_it_writes_its_samples_for_use_elsewhere(portico, sift):
    (written,) = portico("demo", "--write", "samples").records
    assert len(portico("enroll", written["people"]).records) == len(ENROLLED)
    assert Path(written["clip"]).stat().st_size
