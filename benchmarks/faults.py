"""Workers are killed at seeded moments during a clip. The passages must be those of a quiet run.

python -m benchmarks.faults [--kills 50] [--seed 0]
"""

import argparse
import os
import shutil
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.site import site
from portico.bus.connection import connect
from portico.capture.clips import read_clip
from portico.settings import load_settings
from portico.store import open_store
from tests.support.bus import dead_letters, open_feed
from tests.support.needs import reference
from tests.support.redis_server import RedisServer
from tests.support.workers import Workers, feed_under_fire, stored_passages


def outcome(enrolled, messages, kills, seed):
    """All that was stored and published, in a copy of the home folder `enrolled`."""
    with TemporaryDirectory() as name, Workers(Path(name)) as start, closing(RedisServer(name)) as redis:
        home = shutil.copytree(enrolled, Path(name, "home"))
        redis.start()
        os.environ |= {"PORTICO_HOME": str(home), "PORTICO_REDIS": redis.url}
        with connect(load_settings()) as bus, open_store(load_settings()) as store:
            feed = open_feed(bus, "door", paced=False, source="file")
            killed = feed_under_fire(start, bus, feed, messages, kills, seed)
            passages = {
                (one.id, one.person, str(one.started_at), str(one.ended_at), one.decision.score)
                for one in stored_passages(store)
            }
            events = [event.data for event in store.events.after(None, 10_000) if "camera" in event.data]
            told = Counter((event["type"], event["id"], event["person"]) for event in events)
            print(
                f"killed {dict(Counter(worker.args[3] for worker in killed))}: {len(passages)} passages,",
                f"{sum(bool(passage[1]) for passage in passages)} named, {len(events)} events,",
                f"{len(dead_letters(bus))} messages set aside",
            )
            return passages, told


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.setdefault("PORTICO_WORKERS__LEASE_SECONDS", "1")
    # Both runs get the same messages, and so the same ids.
    messages = list(read_clip(reference("data/studio/whole.mp4"), name="door"))
    with site("studio/gallery") as (home, _):
        quiet, stormy = [outcome(home, messages, kills, options.seed) for kills in (0, options.kills)]
    if quiet != stormy:
        events = (quiet[1] | stormy[1]) - (quiet[1] & stormy[1])
        sys.exit(f"they differ in {sorted(quiet[0] ^ stormy[0], key=str)} and {events}")
    print("the same ids, names, times, scores and events")


if __name__ == "__main__":
    main()
