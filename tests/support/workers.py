"""Portico's commands as real processes, for the tests and benchmarks that kill or watch them."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from urllib.request import urlopen

import psutil
from prometheus_client.parser import text_string_to_metric_families

from portico.bus import keys
from portico.store.history import Search
from portico.store.paging import every
from tests.support.needs import free_port
from tests.support.waiting import until


class Worker(subprocess.Popen):
    def __init__(self, stem, words, variables, metrics):
        self._out, self._err = stem.with_suffix(".out"), stem.with_suffix(".err")
        self._address = f"127.0.0.1:{free_port()}"
        words = [*map(str, words), *(["--metrics", self._address] if metrics else [])]
        with self._out.open("w") as out, self._err.open("w") as err:
            super().__init__(
                [sys.executable, "-m", "portico.cli", *words],
                stdout=out,
                stderr=err,
                env=os.environ | variables,
            )

    @property
    def log(self):
        return self._err.read_text()

    def events(self, kind="passage"):
        lines = self._out.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["type"] == kind]

    def printed(self, kind):
        """How many events of that type, cheaply."""
        return self._out.read_bytes().count(f'"type": "{kind}"'.encode())

    def samples(self, name, **labels):
        with suppress(OSError), urlopen(f"http://{self._address}/metrics", timeout=20) as reply:
            families = text_string_to_metric_families(reply.read().decode())
            found = [sample for family in families for sample in family.samples if sample.name == name]
            return [sample for sample in found if labels.items() <= sample.labels.items()]
        return []

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))

    def family(self):
        """Its processes, by the command that each runs. The shells that keep Redis are under `sh`."""
        found = {}
        for process in psutil.Process(self.pid).children(recursive=True):
            with suppress(psutil.Error, IndexError):
                words = process.cmdline()
                name = words[-1] if "portico.cli.child" in words else process.name().split("-")[0]
                found.setdefault("redis" if name == "valkey" else name, []).append(process)
        return found

    def pause(self):
        self.send_signal(signal.SIGSTOP)

    def resume(self):
        self.send_signal(signal.SIGCONT)


class Workers:
    """Starts commands, and kills what is left of them at the end."""

    def __init__(self, folder):
        self._folder, self.started = folder, []

    def __call__(self, *words, metrics=False, **variables):
        self.started.append(
            Worker(self._folder / f"{len(self.started)}-{words[0]}", words, variables, metrics)
        )
        return self.started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.started:
            worker.kill()
            worker.wait()


def stored_passages(store, **search):
    pages = partial(store.history.page, Search(**search), oldest_first=True)
    return list(every(lambda cursor: pages(cursor=cursor)))


def is_idle(bus, camera):
    return not (bus.xlen(keys.frames(camera)) or bus.exists(keys.tracking(camera)) or bus.xlen(keys.FACES))


def feed_under_fire(start, bus, feed, messages, kills, seed):
    """Send a clip to two workers of each kind, and SIGKILL one at seeded places. Gives the workers killed.

    Each victim is one that has joined, and is hit a random few milliseconds after a burst of frames.
    """
    chance = random.Random(seed)
    places = set(chance.sample(range(len(messages) - 1), kills))
    crews = {"alignment": ["align", []], "recognition": ["recognize", []]}
    killed = []

    def muster(role):
        command, crew = crews[role]
        while len(crew) < 2:
            crew.append(start(command))
        until(lambda: all("ready" in worker.log for worker in crew))
        return crew

    for role in crews:
        muster(role)
    with feed:
        for place, message in enumerate(messages):
            role = chance.choice(list(crews)) if place in places else None
            crew = muster(role) if role else []
            feed.send(message)
            if crew:
                time.sleep(chance.random() * 0.03)
                killed.append(crew.pop(0))  # the older, which for alignment is the camera's owner
                killed[-1].kill()
    until(lambda: is_idle(bus, messages[0].camera))
    return killed
