import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import pytest

from tests.support.event_stream import following
from tests.support.waiting import until


@contextmanager
def serve(*options):
    command = [sys.executable, "-m", "portico.cli", "serve", "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stderr.readline().split()[1]
        finally:
            process.kill()


def test_the_printed_link_signs_in_and_a_signal_ends_it_with_a_stream_open():
    with serve("--link") as (process, link):
        address, _, code = link.partition("#token=")
        with httpx.Client(base_url=f"{address}api/v1", timeout=60) as browser:
            assert browser.post("session", json={"token": code}).json()["holder"] == "admin"
            with following(browser) as events:
                process.send_signal(signal.SIGTERM)
                assert list(events) == []
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_no_link_goes_into_a_log():
    with serve() as (_, address):
        assert "token" not in address
        assert httpx.get(f"{address}healthz", timeout=60).status_code == 200


@pytest.mark.slow
def test_it_waits_for_a_database_that_is_locked_at_its_start(store, start, tmp_path):
    store.check()
    with closing(sqlite3.connect(tmp_path / "home/portico.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        gateway = start("serve", "--link", "--listen", "127.0.0.1:0")
        until(lambda: "; waiting" in gateway.log and "Dashboard" not in gateway.log)
    until(lambda: "#token=" in gateway.log)


def test_it_waits_for_a_disk_that_is_full_at_its_first_start():
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs prlimit")
    command = [
        "sh",
        "-c",
        'ulimit -S -f 0; exec "$@"',
        "sh",
        sys.executable,
        "-B",
        "-m",
        "portico.cli",
        "serve",
    ]
    with subprocess.Popen(
        [*command, "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "File too large; waiting" in process.stderr.readline()
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))
            assert any("Dashboard" in line for line in process.stderr)
        finally:
            process.kill()


def test_an_address_that_cannot_be_used_gets_one_line(portico, gateway):
    taken = portico("serve", "--listen", gateway.settings.gateway.listen)
    assert (taken.status, taken.err.count("\n"), "already in use" in taken.err) == (1, 1, True)
    for address in ("8080", "localhost", "127.0.0.1:http", "127.0.0.1:99999", "http://127.0.0.1:8080"):
        refused = portico("serve", "--listen", address)
        assert (refused.status, "HOST:PORT" in refused.err) == (2, True), refused.err
