"""Copies of the crowd at a camera's pace: how soon names come, how far frames lag, and who is named.

    python -m benchmarks.live [CAMERAS ...]

All copies run in step, which is the worst case. The first pass through the clip is warm-up.
Latency runs from the moment of the deciding frame until `identified` is read from `run`'s output.
"""

import argparse
import time
from collections import Counter
from datetime import datetime

import av
import numpy as np

from benchmarks.site import looped, site
from tests.support.needs import reference

PASSES = 4


def names(run, camera):
    return Counter(event["person"] for event in run.events() if event["camera"] == camera and event["person"])


def lags(run):
    """How many frames lagged by at most each number of seconds."""
    counts = Counter()
    for sample in run.samples("portico_frame_lag_seconds_bucket"):
        counts[float(sample.labels["le"])] += sample.value
    counts["shed"] = run.metric("portico_frames_dropped_total")
    return counts


def measure(start, clip, seconds, cameras, expected):
    run = start("run", "--realtime", *(f"{number}={clip}" for number in range(cameras)), metrics=True)
    began, arrivals, marks = time.time(), [], []
    while run.poll() is None:
        time.sleep(0.005)
        arrivals += [time.time()] * (run.printed("identified") - len(arrivals))
        if len(marks) < 2 and time.time() - began > (seconds / PASSES, seconds - 1)[len(marks)]:
            marks.append(lags(run))
    moments = [datetime.fromisoformat(event["at"]).timestamp() for event in run.events("identified")]
    delays = [
        1000 * (came - at)
        for came, at in zip(arrivals, moments, strict=False)
        if at > began + seconds / PASSES
    ]
    frames = marks[1] - marks[0]
    worst = min(edge for edge in frames if edge != "shed" and frames[edge] == frames[np.inf])
    same = sum(names(run, str(number)) == expected for number in range(cameras))
    print(
        f"{cameras:3} cameras: identified after {np.median(delays):.0f} ms (median of {len(delays)}),",
        f"{np.percentile(delays, 95):.0f} ms (95%); lag under {worst} s; {frames['shed']:.0f} frames shed;",
        f"{same} of {cameras} with the file's names",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=int, nargs="*", default=[1, 10])
    counts = parser.parse_args().cameras
    with site("doorway/gallery") as (home, start):
        clip = home / "crowd.mp4"
        with av.open(str(clip), "w") as out:
            out.mux(list(looped(reference("data/doorway/crowd.mp4"), out, PASSES)))
        with av.open(str(clip)) as written:
            seconds = written.duration / av.time_base
        unpaced = start("run", clip)
        unpaced.wait()
        expected = names(unpaced, "crowd")
        print(f"as a file: {expected.total()} names in {PASSES} passes", flush=True)
        for cameras in counts:
            measure(start, clip, seconds, cameras, expected)


if __name__ == "__main__":
    main()
