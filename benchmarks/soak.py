"""The memory of each process of `portico run`, while RTSP cameras show the crowd over and over.

    python -m benchmarks.soak [--minutes 20] [--cameras 4]

The first quarter is warm-up. The medians of the second and the last must agree within 5%.
"""

import argparse
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median
from threading import Event

import av
import psutil

from benchmarks.site import looped, site
from tests.support.cameras import RtspServer
from tests.support.needs import reference

FLAT, MOST_MB = 0.05, 400


def publish(url, delay, stop):
    stop.wait(delay)
    with av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as out:
        began = time.monotonic()
        for packet in looped(reference("data/doorway/crowd.mp4"), out):
            if stop.wait(max(began + packet.dts * packet.time_base - time.monotonic(), 0)):
                return
            out.mux(packet)


def watch_memory(run, seconds):
    megabytes = defaultdict(list)
    for _ in range(seconds):
        time.sleep(1)
        family = run.family() | {"run": [psutil.Process(run.pid)]}
        for name in family.keys() - {"sh"}:
            megabytes[name].append(sum(process.memory_info().rss for process in family[name]) / 1e6)
    return megabytes


def is_flat(name, megabytes):
    quarter = len(megabytes) // 4
    early, late = median(megabytes[quarter : 2 * quarter]), median(megabytes[-quarter:])
    print(f"{name:<10}{early:8.1f}{late:8.1f}{late / early - 1:+8.1%}{max(megabytes):8.1f}")
    return late <= early * (1 + FLAT) and max(megabytes) < MOST_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--cameras", type=int, default=4)
    options, stop = parser.parse_args(), Event()
    with site("doorway/gallery") as (home, start), ExitStack() as stack:
        server = RtspServer(home)
        server.start()
        stack.callback(server.stop)
        threads = stack.enter_context(ThreadPoolExecutor(options.cameras))
        stack.callback(stop.set)
        urls = [f"{server.base}/{number}" for number in range(options.cameras)]
        for number, url in enumerate(urls):
            threads.submit(publish, url, number, stop)
        run = start("run", *urls, "--listen", "127.0.0.1:0", metrics=True)
        megabytes = watch_memory(run, round(options.minutes * 60))
        print(f"{'MB':<10}{'early':>8}{'late':>8}{'change':>8}{'peak':>8}")
        flat = [is_flat(name, series) for name, series in sorted(megabytes.items())]
        counts = {
            name: run.metric(f"portico_{name}_total")
            for name in ("passages", "frames_dropped", "worker_restarts")
        }
        print(", ".join(f"{name.replace('_', ' ')}: {count:.0f}" for name, count in counts.items()))
        run.terminate()
        run.wait()
    sys.exit(0 if all(flat) and counts["passages"] and not counts["worker_restarts"] else 1)


if __name__ == "__main__":
    main()
