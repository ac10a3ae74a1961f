"""A real `portico serve`: history among a million passages, and 200 clients of the event stream.

python -m benchmarks.gateway [--passages N] [--clients N]
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

import httpx
import psutil

from benchmarks.history import ROUNDS, fill, searches
from benchmarks.measuring import milliseconds
from portico.gateway.access import admin_token
from portico.settings import load_settings
from portico.store import open_store
from portico.store.values import iso
from tests.support.records import new_passage

EVENTS, RATE = 1000, 50  # a second: what some hundreds of busy doors would give


@contextmanager
def serve(home):
    command = [sys.executable, "-m", "portico.cli", "serve", "--listen", "127.0.0.1:0"]
    environment = {**os.environ, "PORTICO_HOME": home}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield psutil.Process(process.pid), process.stderr.readline().split()[1] + "api/v1/"
        finally:
            process.terminate()


@contextmanager
def cost_of(server):
    cpu, started = sum(server.cpu_times()[:2]), time.perf_counter()
    yield
    cpu, seconds = sum(server.cpu_times()[:2]) - cpu, time.perf_counter() - started
    megabytes = server.memory_info().rss / 1e6
    print(f"  {seconds:.1f} s; the gateway used {cpu:.1f} s of CPU, and holds {megabytes:.0f} MB")


def search_history(client, ids):
    def page(query):
        return client.get("passages", params=query).raise_for_status()

    times = []
    for search in searches(ids):
        query = {
            name: iso(value) if name in ("since", "until") else value
            for name, value in asdict(search).items()
            if value
        }
        times.append((milliseconds(partial(page, query), ROUNDS), query))
        if cursor := page(query).json()["next"]:
            times.append((milliseconds(partial(page, {**query, "cursor": cursor}), ROUNDS), query))
    slowest, query = max(times, key=lambda pair: pair[0])
    print(f"{len(times)} history queries: median {statistics.median(ms for ms, _ in times):.1f} ms")
    print(f"  the slowest: {slowest:.1f} ms, for {query}")


def export_history(client):
    with client.stream("GET", "passages.csv") as reply:
        print(
            f"CSV of {sum(chunk.count(10) for chunk in reply.raise_for_status().iter_bytes()) - 1:,} passages"
        )


async def listen(client, token, opened):
    """When each event arrived, by its id, in order."""
    arrivals = []
    async with client.stream("GET", "events", headers={"Authorization": f"Bearer {token}"}) as reply:
        await opened.wait()
        async for line in reply.raise_for_status().aiter_lines():
            if line.startswith("data:"):
                arrivals.append((json.loads(line[5:])["id"], time.perf_counter()))
                if len(arrivals) == EVENTS:
                    break
    return arrivals


def publish(store):
    """When the storing of each event began, by its id."""
    sent, started = {}, time.perf_counter()
    for number in range(EVENTS):
        time.sleep(max(0, started + number / RATE - time.perf_counter()))
        passage = new_passage()
        sent[passage.id] = time.perf_counter()
        store.passages.record(passage)
    return sent


async def fan_out(url, store, count):
    tokens = [store.tokens.create(f"client {n}", ["events"], by="benchmark")[1] for n in range(count)]
    opened = asyncio.Barrier(count + 1)
    async with httpx.AsyncClient(base_url=url, timeout=60, limits=httpx.Limits()) as client:
        listeners = asyncio.gather(*(listen(client, token, opened) for token in tokens))
        await opened.wait()
        sent = await asyncio.to_thread(publish, store)
        received = await asyncio.wait_for(listeners, 120)
    complete = sum([id for id, _ in arrivals] == list(sent) for arrivals in received)
    delays = statistics.quantiles((1000 * (at - sent[id]) for each in received for id, at in each), n=100)
    print(f"{complete} of {count} clients got all {EVENTS} events in order, at {RATE} a second")
    print(f"  from storing to client: median {delays[49]:.0f} ms, 99th percentile {delays[98]:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=1_000_000)
    parser.add_argument("--clients", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, open_store(settings := load_settings(home=home)) as store:
        ids = fill(store, options.passages)
        headers = {"Authorization": f"Bearer {admin_token(settings)}"}
        with serve(home) as (server, url), httpx.Client(base_url=url, headers=headers, timeout=60) as client:
            with cost_of(server):
                search_history(client, ids)
            with cost_of(server):
                export_history(client)
            with cost_of(server):
                asyncio.run(fan_out(url, store, options.clients))


if __name__ == "__main__":
    main()
