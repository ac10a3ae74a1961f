import signal
import subprocess
import sys
import time

import pytest

PREAMBLE = """
import ctypes, signal, sys, threading, time
from portico import watchdog
from portico.logs import log_to_stderr, never_blocking_stderr
log_to_stderr()
"""


def script(body):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", PREAMBLE + body], text=True, **pipes)


def test_a_thread_that_dies_takes_its_process_with_it_and_says_why():
    with script("""
with never_blocking_stderr(), watchdog.ending_with_any_thread():
    threading.Thread(target=lambda: 1 / 0, name="helper").start()
    time.sleep(200)
""") as process:
        log = process.stderr.read()
    assert process.returncode == 70
    assert "the thread helper crashed" in log and "ZeroDivisionError" in log


def test_native_code_that_hangs_with_the_interpreters_lock_is_ended_too():
    with script("""
with watchdog.ending_if_stuck(0.4), watchdog.Guard("work"):
    while not signal.getitimer(signal.ITIMER_REAL)[0]:  # the watchdog's first round sets the alarm
        time.sleep(0.05)
    while True:
        ctypes.PyDLL(None).sleep(200)
""") as process:
        assert process.wait(100) == -signal.SIGALRM


@pytest.mark.slow
def test_a_process_that_was_paused_is_not_taken_for_stuck():
    with script("""
with watchdog.ending_if_stuck(3), watchdog.Guard("work") as guard:
    guard.note()
    print(flush=True)
    time.sleep(1)
    sys.stdin.read()
    time.sleep(0.2)
""") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        process.stdin.close()
        time.sleep(5)
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 0


def test_a_log_that_nobody_reads_holds_up_nothing():
    with script("""
with never_blocking_stderr():
    for _ in range(5000):
        watchdog.log.warning("%s", "x" * 1000)
""") as process:
        assert process.wait(100) == 0
