"""The installed package, away from the checkout. Its dependencies are borrowed from this environment."""

import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.demo import assert_right_names
from tests.support.needs import ROOT, lacking, program


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def wheel(folder):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(_):
    program("git")
    return f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else lacking("a git checkout")


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_the_demo_with_no_download(source, tmp_path):
    fresh = tmp_path / "venv"
    venv.create(fresh, symlinks=True)
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--prefix", fresh]
    call(sys.executable, "-m", "pip", "install", *alone, source(tmp_path))
    # A folder named in a .pth file is searched, but its own .pth files, which lead to the checkout, are not.
    (packages,) = fresh.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python, path = fresh / "bin/python", f"{Path(program('redis-server')).parent}{os.pathsep}{os.defpath}"
    away = {"cwd": tmp_path, "env": os.environ | {"PATH": path, "PYTHONPATH": ""}}

    assert (
        call(python, "-c", "import portico; print(*portico.__path__)", **away).stdout
        == f"{packages}/portico\n"
    )
    demo = call(python, fresh / "bin/portico", "demo", **away)
    assert "Engine: sift" in demo.stderr
    assert_right_names(demo.stdout, "sift")
    tracked = (
        call("git", "ls-files", "services", "shared", cwd=ROOT).stdout.split() if source is git_url else []
    )
    assert [file for file in tracked if not (packages / file.partition("/")[2]).exists()] == []
