"""One quiet camera among more busy ones than the machine can take: who still gets their passages.

    taskset -c 0 python -m benchmarks.overload [BUSY_CAMERAS ...]

The busy cameras show the crowd, out of step. The quiet one shows a walk every 6 s, once the workers have
had time to start.
The engine and the models decide which worker is overloaded first, so try PORTICO_ENGINE and PORTICO_MODELS.
"""

import argparse
import csv
import time
from collections import Counter

import av

from benchmarks.site import looped, site
from tests.support.needs import reference
from tests.support.videos import write_video

SECONDS, WARM_UP, WALK_EVERY, QUIET_RATE = 42, 6, 6, 15
STARTS = range(0, 14, 2)  # the crowd's key frames, in seconds


def write_busy(path, start):
    with av.open(str(path), "w") as out:
        for packet in looped(reference("data/doorway/crowd.mp4"), out):
            packet.pts = packet.dts = packet.dts - round(start / packet.time_base)
            if packet.dts * packet.time_base >= SECONDS:
                break
            if packet.dts >= 0:
                out.mux(packet)
    return path


def write_quiet(path):
    """The first walks of `studio/whole`, each after a long look at the empty door."""
    with av.open(str(reference("data/studio/whole.mp4"))) as clip:
        pictures = [frame.to_ndarray(format="gray") for frame in clip.decode(video=0)]
    walks = {}
    with reference("data/studio/whole.csv").open() as truth:
        for row in csv.DictReader(truth):
            walks.setdefault(row["walker"], []).append(int(row["frame"]))
    shown = []
    for frames in list(walks.values())[: (SECONDS - WARM_UP) // WALK_EVERY]:
        walk = pictures[frames[0] - 1 : frames[-1] + 2]
        shown += walk[:1] * ((WALK_EVERY - 1) * QUIET_RATE - len(walk)) + walk + walk[-1:] * QUIET_RATE
    return write_video(path, shown[:1] * WARM_UP * QUIET_RATE + shown, rate=QUIET_RATE)


def passages(run):
    """For each camera, how many there were, and how many of them have a name."""
    events = run.events()
    return Counter(e["camera"] for e in events), Counter(e["camera"] for e in events if e["person"])


def measure(start, quiet, busy, cameras):
    sources = (f"{number}={busy[number % len(busy)]}" for number in range(cameras))
    run, shed = start("run", "--realtime", f"quiet={quiet}", *sources, metrics=True), {}
    began = time.monotonic()
    while run.poll() is None:
        time.sleep(2)
        for sample in run.samples("portico_frames_dropped_total"):  # a worker that ends takes its own along
            shed[sample.labels["camera"], sample.labels["reason"]] = sample.value
    found, named = passages(run)
    each = [found[str(number)] for number in range(cameras)]
    reasons = Counter()
    for (camera, reason), frames in shed.items():
        reasons["quiet" if camera == "quiet" else reason] += frames
    print(
        f"{cameras:3} busy: the quiet camera gave {found['quiet']} passages",
        f"and shed {reasons['quiet']:.0f} frames; the others {sum(each)} ({min(each)} to {max(each)} each),",
        f"{named.total() - named['quiet']} named, and shed {reasons['overload']:.0f} in capture",
        f"and {reasons['late'] + reasons['backlog']:.0f} after it; {time.monotonic() - began:.0f} s",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=int, nargs="*", default=[4, 8, 16, 32])
    counts = parser.parse_args().cameras
    with site("doorway/gallery") as (home, start):
        quiet = write_quiet(home / "quiet.mp4")
        busy = [write_busy(home / f"busy{seconds}.mp4", seconds) for seconds in STARTS]
        unpaced = start("run", quiet, busy[0])
        unpaced.wait()
        found, named = passages(unpaced)
        print(f"as files: quiet {found['quiet']} passages; busy {found['busy0']}, {named['busy0']} named")
        for cameras in counts:
            measure(start, quiet, busy, cameras)


if __name__ == "__main__":
    main()
