"""A live `portico run` with one part after another held up: everything must say that it is not watching."""

import json
import time
from contextlib import contextmanager

import httpx
import pytest

from portico.bus import keys
from portico.bus.cameras import ALIGNMENT_STALLED, CAPTURE_GONE, STOPPED
from portico.bus.connection import connect
from portico.bus.health import RECOGNITION_STALLED
from portico.settings import load_settings
from portico.store.cameras import NOT_RUNNING
from tests.support.needs import free_port
from tests.support.videos import noisy_room, walk
from tests.support.waiting import until

pytestmark = pytest.mark.slow
TOKEN = "an admin token for these tests"


@pytest.fixture
def api(monkeypatch):
    port = free_port()
    monkeypatch.setenv("PORTICO_GATEWAY__LISTEN", f"127.0.0.1:{port}")
    monkeypatch.setenv("PORTICO_TOKEN", TOKEN)
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as client:
        yield client


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def parts(api):
    try:
        return [problem["part"] for problem in api.get("/api/v1/status").json()["problems"]]
    except httpx.TransportError:
        return ["gateway"]


def outages(store, *, ended):
    return [each.reason for each in store.cameras.outages().items if bool(each.ended_at) == ended]


def start_watching(start, api, store, camera, **options):
    run = start("run", f"door={camera.url}", **options)
    until(lambda: not parts(api) and store.cameras.reports(), 200)
    return run


def test_each_stall_is_told_everywhere_and_stored_with_its_cause(
    sift, start, api, store, portico, mjpeg_camera, start_broker
):
    broker = start_broker()
    variables = {"PORTICO_WORKERS__HANG_SECONDS": "600", "PORTICO_MQTT__URL": broker.settings["url"]}
    camera = mjpeg_camera(noisy_room(7))
    run = start_watching(start, api, store, camera, **variables)

    def everything_says(watching):
        until(lambda: api.get("/api/v1/status").json()["watching"] == watching)
        until(lambda: f'portico_watching{{camera="door"}} {watching:.1f}' in api.get("/metrics").text)
        until(lambda: broker.retained().get("portico/cameras/door/state") == ("up" if watching else "down"))
        until(lambda: json.loads(broker.retained()["portico/watching"])["watching"] == watching)
        until(lambda: (told := portico("status")).status != watching == told.records[0]["watching"])

    everything_says(True)
    for command, part, cause in [
        ("align", "alignment", ALIGNMENT_STALLED),
        ("capture", "capture", CAPTURE_GONE),
        ("redis", "redis", "Redis is unavailable"),
    ]:
        with paused(run.family()[command][0]):
            until(lambda part=part: parts(api) == [part])
            everything_says(False)
            until(lambda cause=cause: cause in str(outages(store, ended=False)))
            until(lambda: api.get("/healthz").status_code == 200)
        everything_says(True)
        until(lambda cause=cause: cause in str(outages(store, ended=True)))

    def sheds_in_fits_and_starts():
        with paused(run.family()["align"][0]):
            time.sleep(2)  # long enough for frames to be late, and too short for a stall
        time.sleep(1.5)
        return "frames are shed" in api.get("/api/v1/status").text

    camera.pictures = walk()
    until(sheds_in_fits_and_starts, 120)


def test_a_message_held_by_a_dead_worker_and_the_time_off_are_outages(sift, start, api, store, mjpeg_camera):
    camera = mjpeg_camera(noisy_room(7))
    run = start_watching(start, api, store, camera, PORTICO_WORKERS__LEASE_SECONDS="60")
    with connect(load_settings()) as bus:
        taken = bus.pipeline().xadd(keys.FACES, {"message": b""})
        entry, _ = taken.xreadgroup(keys.FACES_GROUP, "any", {keys.FACES: ">"}).execute()
        until(lambda: outages(store, ended=False) == [RECOGNITION_STALLED])
        bus.xdel(keys.FACES, entry)
    until(lambda: not outages(store, ended=False))
    run.kill()
    run.wait()
    run = start_watching(start, api, store, camera)
    until(lambda: NOT_RUNNING in outages(store, ended=True))
    run.terminate()
    assert run.wait() == 0
    assert outages(store, ended=False) == [STOPPED]


def test_run_replaces_a_hung_worker_gateway_and_redis(sift, start, api, store, mjpeg_camera):
    run = start_watching(start, api, store, mjpeg_camera(noisy_room(7)), PORTICO_WORKERS__HANG_SECONDS="5")
    hung = [run.family()[name][0] for name in ("align", "serve", "redis")]
    for process in hung:
        process.suspend()
    until(lambda: not any(process.is_running() for process in hung[:2]), 200)
    until(lambda: "redis has given no sign of life" in run.log and not parts(api), 200)


def test_a_paused_postgresql_hangs_no_probe_and_ends_the_worker_that_is_stuck_on_it(
    sift, bus, start, api, postgres, postgres_url, portico, monkeypatch
):
    monkeypatch.setenv("PORTICO_DATABASE", postgres_url)
    gateway, recogniser = start("serve"), start("recognize", PORTICO_WORKERS__HANG_SECONDS="5")
    until(lambda: "Dashboard" in gateway.log and "ready" in recogniser.log)
    issued = {"Authorization": f"Bearer {portico('tokens', 'create', 'probe', 'events').records[0]['token']}"}
    with postgres.paused():
        assert api.get("/healthz").status_code == 503
        assert api.get("/api/v1/status", headers=issued).json()["message"] == "the database is unavailable"
        until(lambda: parts(api) == ["database"])
        assert portico("status").records[0]["problems"][0]["part"] == "database"
        assert recogniser.wait(60) == 70
    assert "recognition has been stuck for 5 s" in recogniser.log
    until(lambda: api.get("/healthz").status_code == 200)
