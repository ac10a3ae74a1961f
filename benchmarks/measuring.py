"""What the benchmarks share to time, score and print."""

import runpy
import statistics
import time
from functools import cache

from tests.support.needs import reference


def milliseconds(action, rounds=1, clock=time.perf_counter):
    """The median."""
    times = []
    for _ in range(rounds):
        start = clock()
        action()
        times.append(clock() - start)
    return 1000 * statistics.median(times)


@cache
def scorer():
    """The reference data's own scorer, as a mapping of its names."""
    return runpy.run_path(str(reference("bench/score.py")))


def print_table(title, headings, rows):
    """As Markdown, ready for the docs."""
    print(f"\n{title}\n")
    for cells in [headings, ["---"] * len(headings), *rows]:
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def percent(count, total):
    return f"{count / total:.1%}" if total else ""
