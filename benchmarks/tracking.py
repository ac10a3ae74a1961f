"""Passages on mirrored, shifted and thinned replays of the real clips, with each rule turned off in turn.

python -m benchmarks.tracking [--rules]
"""

import sys
from collections import Counter, defaultdict
from contextlib import nullcontext
from functools import cache
from unittest import mock

import numpy as np

from benchmarks.measuring import print_table
from portico.engines import load_engine
from portico.engines.embedder import OnnxEmbedder
from portico.settings import load_settings
from tests.support.needs import reference
from tests.support.replays import Replay, closings


def replays(clip, starts, step=1):
    return [Replay(clip, mirrored, start, step) for mirrored in (False, True) for start in starts]


SETS = {
    **{light: replays(f"portal/{light}", (0, 2, 4)) for light in ("day", "dusk", "night")},
    "wide": replays("portal/wide", (0, 1)),
    "3 a second": replays("portal/day", (0, 3, 7), step=10),
    "1 a second": replays("portal/day", (0, 10, 20), step=30),
    "halves": [replay for half in ("side", "upper", "lower") for replay in replays(f"portal/{half}", [0])],
}
# What to set, under `portico.vision`, to turn a rule off.
RULES = {
    "The motion's cost in association": ("tracking.association._MOST_COST", 12),
    "Looking again for a missed face": ("tracking.tracker._LINGER", 0),
    "Less proof for a near, sharp face": ("tracking.tracklet._LESS_PROOF", 0),
    "Allowing for grain in association": ("tracking.association._HALF_LIKENESS", 99),
    "Brightening for the detector": ("finding.finder.brightened", lambda grey, level: grey),
    "The mirror at the edges": ("finding.finder._MIRROR", 0),
}


def remembering(embed):
    """Most faces are the same from one rule to the next."""
    known = cache(lambda embedder, data, shape: embed(embedder, np.frombuffer(data, np.uint8).reshape(shape)))
    return lambda embedder, grey: known(embedder, grey.tobytes(), grey.shape)


def cell(runs):
    total = sum(map(Counter, runs), Counter())
    mixed = f", {total['mixed']} mixed" if total["mixed"] else ""
    return f"{total['once']} (worst {min(run['once'] for run in runs)}){mixed}"


def main():
    engine = load_engine(load_settings(models=reference("models/sface")))
    rules = {"All rules": None} | {
        f"Without: {name}": rule for name, rule in RULES.items() if "--rules" in sys.argv
    }
    runs = defaultdict(list)
    with mock.patch.object(OnnxEmbedder, "__call__", remembering(OnnxEmbedder.__call__)):
        for title, replay in ((title, replay) for title, some in SETS.items() for replay in some):
            messages = replay.messages()
            for name, rule in rules.items():
                with mock.patch(f"portico.vision.{rule[0]}", rule[1]) if rule else nullcontext():
                    runs[name, title].append(replay.figures(closings(engine, messages)))
    headings = [f"{title} ({sum(run['walkers'] for run in runs['All rules', title])})" for title in SETS]
    rows = [[name, *(cell(runs[name, title]) for title in SETS)] for name in rules]
    print_table("Walkers with exactly one passage", ["", *headings], rows)


if __name__ == "__main__":
    main()
