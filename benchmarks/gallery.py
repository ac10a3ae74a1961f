"""A large gallery of synthetic templates: how long a worker takes to load it, match, and follow a change.

python -m benchmarks.gallery [--engine sift] [--people N]

Times are this thread's CPU. The default size is 100,000 people, and 1,000 for `sift`.
"""

import argparse
import json
import tempfile
import time

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.history import KEY, fill
from benchmarks.labelled import reference_engine
from benchmarks.measuring import milliseconds
from portico import samples
from portico.engines.strangers import empty_gallery
from portico.enrolment.gallery import LiveGallery
from portico.packing import pack
from portico.settings import load_settings
from portico.store import open_store, tables
from portico.store.keys import encrypt
from portico.vision.naming.conditions import measure as measure_conditions
from portico.vision.naming.evidence import gather_evidence
from portico.vision.parts import cut_to


def synthetic(template, random):
    """A real template, with the numbers of its main array shuffled."""
    key = max(template, key=lambda key: template[key].nbytes)
    return {**template, key: template[key][..., random.permutation(template[key].shape[-1])]}


def enrol(store, describer, face, people):
    ids = fill(store, passages=1, people=people)
    template, random = describer.template(face), np.random.default_rng(0)
    with store.database.writing() as connection:
        for start in range(0, people, 1000):
            rows = [
                {"photo_id": id, "person_id": id, "data": encrypt(KEY, pack(synthetic(template, random)))}
                for id in ids[start : start + 1000]
            ]
            connection.execute(tables.templates.insert().values(model_hash=describer.model_hash), rows)
        connection.execute(
            tables.conditions.update(), {"data": encrypt(KEY, measure_conditions(face).tobytes())}
        )
    return ids


def cpu_ms(action, rounds=1):
    return round(milliseconds(action, rounds, time.thread_time), 1)


def measure(engine, settings, people):
    describer = engine.describer
    photo, probe = (engine.finder.face(each, engine.finder.fill(each)) for each in samples.photos()[0, :2])
    whole, half = ([gather_evidence(describer, [cut_to(probe, part)])] for part in ("whole", "lower"))
    empty_gallery(engine, settings)  # as on every start but the first, the samples are already described
    with open_store(settings) as store:
        newcomer = enrol(store, describer, photo, people)[0]
        before = psutil.Process().memory_info().rss
        live = LiveGallery(store, engine, settings)
        figures = {
            "people": people,
            "ready_ms": cpu_ms(lambda: live.refresh().decide(whole)),
            "added_mb": round((psutil.Process().memory_info().rss - before) / 1e6),
            "match_whole_ms": cpu_ms(lambda: live.gallery.decide(whole), 21),
            "match_half_ms": cpu_ms(lambda: live.gallery.decide(half), 21),
        }
        store.gallery.put_templates(describer.model_hash, {newcomer: pack(describer.template(photo))})
        figures["change_ms"] = cpu_ms(lambda: live.refresh().decide(whole))
        figures["finds_them"] = live.gallery.decide(whole).candidates[0].person_id == newcomer
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["sface", "sift"], default="sface")
    parser.add_argument("--people", type=int)
    arguments = parser.parse_args()
    people = arguments.people or (100_000 if arguments.engine == "sface" else 1000)
    with tempfile.TemporaryDirectory() as home, threadpool_limits(1):
        settings = load_settings(home=home, cache=home, database=f"sqlite:///{home}/portico.db")
        print(json.dumps(measure(reference_engine(arguments.engine), settings, people)))


if __name__ == "__main__":
    main()
