"""The units, with their paths moved into the test's folder. No systemd runs them here."""

import os
import re
import shutil
import subprocess
import sysconfig
import time
from pathlib import Path
from string import Template

import pytest

from tests.support.compose import DEPLOY
from tests.support.needs import free_port, program
from tests.support.waiting import until

FILES = DEPLOY / "systemd"
DAY = 86400


@pytest.fixture
def root(tmp_path):
    for folder in "opt/portico/bin", "etc/portico", "var/lib/portico", "var/backups/portico", "run/portico":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "opt/portico/bin/portico").symlink_to(Path(sysconfig.get_path("scripts"), "portico"))
    shutil.copy(FILES / "portico-backup", tmp_path / "opt/portico/bin")
    (tmp_path / "etc/portico/portico.toml").touch()
    for unit in FILES.glob("*.*"):
        text = re.sub(r"(?<=[= ])/(?=opt|etc|var|run)", f"{tmp_path}/", unit.read_text())
        (tmp_path / unit.name).write_text(text)
    return tmp_path


def launch(unit, errors=None, **changes):
    """Starts the unit's own command with its own variables, and no others."""
    text = unit.read_text()
    pairs = " ".join(re.findall(r"^Environment=(.*)", text, re.MULTILINE)).split()
    variables = {"PATH": os.defpath} | dict(pair.split("=", 1) for pair in pairs) | changes
    (command,) = re.findall(r"^ExecStart=(.*)", text, re.MULTILINE)
    words = Template(command).substitute(variables).split()
    return subprocess.Popen(words, env=variables, cwd="/", stdout=subprocess.DEVNULL, stderr=errors)


def aged(file, days):
    file.touch()
    os.utime(file, (time.time() - days * DAY,) * 2)
    return file


def test_systemd_finds_no_fault(root):
    units = [root / unit.name for unit in FILES.glob("*.*")]
    checked = subprocess.run([program("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    # An unknown key is only a warning. Those about the machine's own units are not ours.
    assert (len(units), checked.returncode) == (3, 0), checked.stderr
    assert "portico" not in checked.stderr


def test_the_service_its_backup_and_the_command_share_their_settings_and_data():
    service, backup, command = (
        re.findall(r"PORTICO_\w+=\S+", (FILES / name).read_text())
        for name in ("portico.service", "portico-backup.service", "portico")
    )
    assert service and service == backup == command


@pytest.mark.slow
def test_the_service_starts_and_logs_no_way_in(root, mjpeg_camera):
    settings = f'engine = "sift"\ngateway.listen = "127.0.0.1:{free_port()}"\n'
    (root / "etc/portico/portico.toml").write_text(f'{settings}cameras.door.source = "{mjpeg_camera().url}"')
    found = {"PATH": str(Path(program("redis-server")).parent) + os.pathsep + os.defpath}
    log = root / "journal"
    with log.open("w") as errors:
        service = launch(root / "portico.service", errors, PORTICO_CACHE=os.environ["PORTICO_CACHE"], **found)
        try:
            until(lambda: all(sign in log.read_text() for sign in ("Dashboard", "door is up")), 180)
        finally:
            service.terminate()
            service.wait()
    assert "#token=" not in log.read_text()
    assert (root / "var/lib/portico/portico.db").exists()


def test_a_backup_replaces_only_backups_and_only_old_ones(root, portico):
    folder = root / "var/backups/portico"
    aged(folder / "portico-20200101T033000Z.db", 14.1)
    kept = {
        aged(folder / "portico-20200102T033000Z.db", 13.9),
        aged(folder / "portico-before-upgrade.db", 99),
    }
    assert launch(root / "portico-backup.service").wait() == 0
    (new,) = set(folder.iterdir()) - kept
    assert all(file.exists() for file in kept)
    assert portico("restore", new).status == 0


@pytest.mark.parametrize("trouble", [{"PORTICO_DATABASE": "nonsense"}, {"DAYS": "0"}, {"DAYS": "two"}])
def test_a_failed_backup_deletes_nothing(root, trouble):
    old = aged(root / "var/backups/portico/portico-20200101T033000Z.db", 99)
    assert launch(root / "portico-backup.service", **trouble).wait() != 0
    assert list(old.parent.iterdir()) == [old]
