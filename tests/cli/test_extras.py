import subprocess
import sys
import tomllib

import pytest

from portico.cli.extras import EXTRAS
from tests.support.needs import ROOT

OPTIONAL = sorted({module for modules in EXTRAS.values() for module in modules})


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("evaluate labelled", "evaluate"),
        ("train --output models", "train-sift"),
        ("train --output models --landmarks", "train"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(portico, monkeypatch, command, extra):
    for module in OPTIONAL:
        monkeypatch.setitem(sys.modules, module, None)
    outcome = portico(*command.split())
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert f'pip install ".[{extra}]"' in outcome.err
    assert extra in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def test_every_command_loads_without_the_extras():
    script = f"""
import importlib, sys
sys.modules.update(dict.fromkeys({OPTIONAL}))
from portico.cli.main import COMMANDS
for command in COMMANDS:
    importlib.import_module("portico.cli." + command)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
