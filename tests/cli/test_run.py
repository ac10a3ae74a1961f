import os
import signal
import sqlite3
import time
from contextlib import closing, suppress
from socket import create_server
from urllib.request import urlopen

import numpy as np
import psutil
import pytest

from portico.bus import keys
from portico.bus.cameras import camera_states, mirror_zones
from portico.bus.connection import connect, private_socket, socket_note
from portico.cli.supervisor import private_redis, processes
from portico.errors import PorticoError
from portico.samples.clips import Walk, frames
from portico.settings import load_settings
from tests.support.clock import Clock
from tests.support.needs import free_port, program
from tests.support.videos import noisy_room, write_video
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def names(run):
    return [passage["person"] for passage in run.events()]


def whole_family(run, *commands):
    return until(lambda: {"redis", *commands} <= (family := run.family()).keys() and family)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def assert_nothing_is_left(family, socket):
    until(lambda: all(is_gone(process) for group in family.values() for process in group))
    assert not socket.parent.exists()
    assert not socket_note(load_settings().home).exists()


def test_a_file_gives_dated_detailed_events_opens_no_port_and_leaves_nothing(
    enrolled, start, doorway, tmp_path
):
    deep = tmp_path / ("deep " * 30)  # too long a place for a socket
    deep.mkdir()
    words = ["run", f"front={doorway.clip}", "--detail", "--start-time", "2030-01-31T09:30Z"]
    run = start(*words, TMPDIR=str(deep), PORTICO_WORKERS__LEASE_SECONDS="60")  # a lapse would be logged
    family = whole_family(run, "capture", "align", "recognize")
    socket = until(lambda: private_socket(load_settings().home))
    until(lambda: run.events("identified"))
    with suppress(psutil.NoSuchProcess):
        assert not any(process.net_connections() for group in family.values() for process in group)
    assert run.wait() == 0
    assert names(run) == doorway.names
    assert "WARNING" not in run.log
    first, early = run.events()[0], run.events("identified")[0]
    assert (early["id"], early["camera"]) == (first["id"], "front")
    assert "2030-01-31T09:30:00" < first["started_at"] < early["at"] < first["ended_at"]
    assert first["candidates"][0]["person"] == doorway.names[0]
    assert first["frames"][0].keys() == {"frame", "box", "eyes"}
    assert_nothing_is_left(family, socket)


def test_two_runs_in_one_new_home_each_print_their_own_passages(sift, start, doorway):
    runs = [start("run", doorway.clip) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert [[passage["reason"] for passage in run.events()] for run in runs] == [["nobody_enrolled"] * 3] * 2


def test_a_live_run_serves_restarts_what_dies_and_finishes_its_tracks(
    sift, portico, start, doorway, mjpeg_camera
):
    camera, port = mjpeg_camera(list(frames([Walk(0, photo=0)]))), free_port()
    run = start("run", f"door={camera.url}", metrics=True, PORTICO_GATEWAY__LISTEN=f"127.0.0.1:{port}")
    until(lambda: "portico tokens link" in run.log and run.events(), 180)
    assert "#token=" not in run.log
    with urlopen(f"http://127.0.0.1:{port}/healthz") as reply:
        assert reply.status == 200
    workers = {"run", "capture", "align-1", "recognize-1", "serve"}
    until(lambda: {sample.labels["worker"] for sample in run.samples("python_info")} == workers)
    assert camera.url not in str([process.cmdline() for process in run.family()["capture"]])

    for name in ("capture", "align", "recognize", "redis"):
        run.family()[name][0].kill()
    until(lambda: run.metric("portico_worker_restarts_total") == 4)
    assert portico("enroll", doorway.gallery).status == 0
    until(lambda: doorway.names[0] in names(run))
    with connect(load_settings()) as bus:
        until(lambda: [state.status for state in camera_states(bus)] == ["up"])
        until(
            lambda: (
                bus.exists(keys.tracking("door"))
                and len(run.events("identified")) > sum(map(bool, names(run)))
            )
        )
    family, socket = run.family(), private_socket(load_settings().home)
    run.terminate()
    assert run.wait(60) == 0
    assert {event["id"] for event in run.events("identified")} <= {event["id"] for event in run.events()}
    assert_nothing_is_left(family, socket)


def test_a_second_run_on_a_camera_is_refused_and_a_replay_beside_it_is_marked(
    enrolled, start, doorway, mjpeg_camera
):
    url = mjpeg_camera().url
    live = start("run", f"door={url}", PORTICO_GATEWAY__LISTEN="127.0.0.1:0")
    whole_family(live, "capture")
    namesake, unnamed = start("run", f"door={url}/other"), start("run", url.replace("://", "://me:word@"))
    replay = start("run", f"door={doorway.clip}")
    assert (namesake.wait(), unnamed.wait(), replay.wait(), live.poll()) == (1, 1, 0, None)
    assert "is already watching door" in namesake.log
    assert "is already watching this stream" in unnamed.log
    assert names(replay) == doorway.names
    assert {event["source"] for event in replay.events("identified")} == {"file"}


def test_a_gateway_whose_port_is_taken_is_tried_again(sift, start, mjpeg_camera):
    with create_server(("127.0.0.1", 0)) as squatter:
        address = f"127.0.0.1:{squatter.getsockname()[1]}"
        run = start("run", f"door={mjpeg_camera().url}", "--listen", address)
        until(lambda: "carrying on without the dashboard" in run.log)
    until(lambda: "Dashboard" in run.log)


@pytest.mark.parametrize("command", ["run", "capture"])
def test_a_file_fails_if_an_outside_redis_restarts_under_it(bus, redis_server, sift, start, doorway, command):
    mirror_zones(bus, {})
    reader = start(command, doorway.clip)
    until(lambda: bus.xlen(keys.frames("door")))
    reader.pause()
    redis_server.stop()
    redis_server.start()
    reader.resume()
    if command == "capture":
        start("align")
    assert reader.wait(120) == 1
    assert "passages may be missing" in reader.log


def test_the_private_redis_starts_whatever_the_locale(monkeypatch, tmp_path):
    monkeypatch.setattr(private_redis, "find_server", lambda: program("valkey-server"))
    monkeypatch.setenv("LANG", "xx_XX.UTF-8")
    monkeypatch.delenv("LC_ALL", raising=False)
    with private_redis.PrivateRedis(tmp_path, 20):
        assert private_socket(tmp_path)


def test_a_private_redis_that_does_not_start_is_quoted(monkeypatch, tmp_path):
    server = tmp_path / "server"
    server.write_text("#!/bin/sh\necho '# Out of memory'\nexit 1\n")
    server.chmod(0o700)
    monkeypatch.setattr(private_redis, "find_server", lambda: str(server))
    with pytest.raises(PorticoError, match="did not start; its last words: # Out of memory"):
        private_redis.PrivateRedis(tmp_path, 20).start()


def test_nothing_is_left_even_after_sigkill(sift, start, doorway):
    run = start("run", doorway.clip, "--realtime")
    family = whole_family(run, "capture", "align", "recognize")
    socket = until(lambda: private_socket(load_settings().home))
    run.kill()
    assert_nothing_is_left(family, socket)


def test_closing_the_terminal_finishes_the_open_track(enrolled, start, doorway):
    run = start("run", doorway.clip, "--realtime")
    until(lambda: run.events("identified"))
    run.send_signal(signal.SIGHUP)
    assert run.wait(60) == 0
    assert names(run)[0] == doorway.names[0]


def test_stopping_while_the_database_is_locked_says_that_walks_are_lost(enrolled, start, doorway):
    with closing(sqlite3.connect(load_settings().home / "portico.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        run = start("run", doorway.clip)
        until(lambda: "waiting" in run.log)
        run.terminate()
        assert run.wait(60) == 1
    assert "the last walks are lost" in run.log


def test_a_worker_that_is_still_starting_when_nothing_is_left_to_do_loses_nothing(sift, start, tmp_path):
    run = start(
        "run", write_video(tmp_path / "empty.mp4", noisy_room(5)), PORTICO_WORKERS__HANG_SECONDS="600"
    )
    whole_family(run, "recognize")["recognize"][0].suspend()
    assert run.wait() == 0
    assert "lost" not in run.log


def test_stopping_while_alignment_hangs_says_that_walks_are_lost(sift, start, doorway):
    run = start("run", doorway.clip, "--realtime", PORTICO_WORKERS__HANG_SECONDS="600")
    whole_family(run, "align")["align"][0].suspend()
    with connect(load_settings()) as bus:
        until(lambda: bus.xlen(keys.frames("door")))
    run.terminate()
    assert run.wait() == 1
    assert "the last walks are lost" in run.log


def test_a_file_whose_redis_dies_fails_the_run_and_leaves_no_name_without_a_passage(enrolled, start, doorway):
    run = start("run", doorway.clip, "--realtime")
    until(lambda: run.events("identified"))
    run.family()["redis"][0].kill()
    assert run.wait() == 1
    assert {event["id"] for event in run.events("identified")} <= {event["id"] for event in run.events()}


def test_a_file_whose_reader_is_killed_fails_the_run_and_is_not_read_twice(sift, start, doorway):
    run = start("run", doorway.clip, "--realtime")
    whole_family(run, "capture")["capture"][0].kill()
    assert run.wait() == 1
    assert "capture-files ended early (SIGKILL)" in run.log


def test_a_message_that_is_set_aside_makes_a_run_fail_in_part(bus, sift, start, doorway):
    bus.xadd(keys.frames("door"), {"file": b"\xc1"})
    run = start("run", doorway.clip)
    assert run.wait() == 1
    assert len(run.events()) == len(doorway.names)
    assert "set aside" in run.log


@pytest.mark.parametrize(
    ("words", "variables", "status", "cause"),
    [
        (["missing.mp4"], {}, 1, "missing.mp4"),
        (["CLIP", "--engine", "neural"], {}, 1, "--engine sift"),
        (["CLIP", "--redis", "unix:///no-such-folder/redis"], {}, 1, "Redis is unavailable"),
        (["CLIP", "--metrics", "9464"], {}, 2, "HOST:PORT"),
        (["CLIP"], {"PATH": os.devnull}, 2, "redis-server"),
    ],
)
def test_what_cannot_work_stops_it_with_one_line(sift, start, doorway, words, variables, status, cause):
    run = start("run", *(doorway.clip if word == "CLIP" else word for word in words), **variables)
    assert run.wait() == status
    assert len(run.log.splitlines()) == 1
    assert cause in run.log


def test_a_silent_worker_that_is_busy_is_spared_only_while_it_may_be_starting(monkeypatch, caplog):
    clock = Clock(monkeypatch, processes)
    busy = processes.Process("busy", ["sh", "-c", "while :; do :; done"], {}, 100)
    try:
        while "no sign of life" not in caplog.text and clock.elapsed < 1000:
            clock.sleep(1)
            busy.keep_running()
            time.sleep(0.002)
    finally:
        busy.reap()
    assert 300 < clock.elapsed < 500


def test_a_worker_that_keeps_crashing_uses_up_its_budget(monkeypatch):
    monkeypatch.setattr(processes, "RESTART_BUDGET", 2)
    crasher = processes.Process("crasher", ["sh", "-c", "echo out of luck; exit 70"], {}, 20)
    with pytest.raises(
        PorticoError, match=r"crasher crashed 3 times in a row \(exit status 70\).*: out of luck"
    ):
        until(crasher.keep_running)


def test_what_costs_names_is_logged_once(enrolled, start, tmp_path):
    sideways = [np.rot90(picture) for picture in frames([Walk(0)], pause=0.2)]
    clip = write_video(tmp_path / "door.mjpeg", sideways * 5, codec="mjpeg", pixels="yuvj420p", b="4M")
    run = start("run", clip)
    assert run.wait() == 0
    assert run.log.count("door: Faces lie sideways") == run.log.count("door: The recording states no") == 1
