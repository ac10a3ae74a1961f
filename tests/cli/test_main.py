import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from portico.cli import output
from portico.cli.main import COMMANDS

PORTICO = [sys.executable, "-m", "portico.cli"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_loads_and_takes_the_common_options(portico, command):
    outcome = portico(command, "--help")
    assert outcome.status == 0
    assert all(flag in outcome.out for flag in ("--config", "--engine", "--models", "--redis", "--json"))


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "pydantic", "rich", "sqlalchemy"}),
        ("people", {"cv2", "numpy", "onnxruntime", "av"}),
    ],
)
def test_light_commands_load_no_heavy_library(command, unwanted):
    timed = subprocess.run(
        [sys.executable, "-X", "importtime", *PORTICO[1:], command], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert (timed.returncode, "typer" in loaded) == (0, True)
    assert not loaded & unwanted


def test_version(portico):
    assert portico("--version").out == f"portico {version('portico')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"), [("portico enr", "enroll"), ("portico enroll --dr", "--dry-run")]
)
def test_the_shell_completes_commands_and_their_options(portico, monkeypatch, typed, offered):
    monkeypatch.setenv("_PORTICO_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert portico().out.split() == [offered]


@pytest.mark.parametrize(
    "arguments", [("--models", "flag", "models", "pull"), ("models", "pull", "--models", "flag")]
)
def test_a_flag_beats_its_variable_on_either_side_of_the_command(portico, monkeypatch, arguments):
    monkeypatch.setenv("PORTICO_MODELS", "variable")
    assert "flag/models.toml" in portico(*arguments).err


def test_an_error_is_one_line_with_its_status_and_no_escape_codes(portico):
    outcome = portico("people", "--config", "a\x1b[2J\nb.toml")
    assert outcome.status == 2
    assert outcome.err == "portico: a\\x1b[2J\\nb.toml cannot be read: No such file or directory\n"


def test_a_closed_pipe_is_quiet(store):
    store.people.create("Ada", by="test")
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run([*PORTICO, "people"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert closed.stderr == b""


def test_a_table_shows_markup_and_escape_codes_as_text(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output.show([{"name": "[bold]x[/] :smile: \x1b]0;t\x07"}], ["name"])
    assert "[bold]x[/] :smile: \\x1b]0;t\\x07" in capsys.readouterr().out
    monkeypatch.setenv(output.JSON_VARIABLE, "1")
    output.show([{"name": "x", "more": 1}], ["name"])
    assert capsys.readouterr().out == '{"name": "x", "more": 1}\n'
