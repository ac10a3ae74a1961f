"""How long history queries take among a million passages, and a worker's load of 100,000 templates.

python -m benchmarks.history [--postgres]
"""

import argparse
import itertools
import random
import statistics
import tempfile
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial

from benchmarks.measuring import milliseconds
from portico.settings import load_settings
from portico.store import open_store, tables
from portico.store.database import put
from portico.store.events import HEAD
from portico.store.history import Search
from portico.store.keys import encrypt, new_key
from portico.store.values import now
from tests.support.postgres import Postgres
from tests.support.records import CONDITIONS, MODEL, new_passage

# Lopsided on purpose: the slow queries are those that pair something common with something rare.
CAMERAS = {"front": 700, "back": 200, "side": 99, "cellar": 1}
OUTCOMES = {"named": 700, "no_match": 250, "too_small": 49, "ambiguous": 1}
REGULARS = 1000  # the people who have passages; the first of them has a tenth of the named ones
DAYS = 29
BATCH = 5000
ROUNDS = 3
KEY = new_key()  # of every photo


def fill(store, passages=1_000_000, people=REGULARS):
    """Fill an empty store with a month of passages. Gives the people's ids, the most often seen first."""
    chance = random.Random(0)
    ids = [chance.randbytes(8).hex() for _ in range(people)]
    insert(store, tables.people, map(_person, ids))
    photo = {"landmarks": [], "created_at": now(), "face_jpeg": b"", "data": b""}
    insert(store, tables.photos, ({"id": id, "person_id": id, "digest": id, **photo} for id in ids))
    insert(store, tables.photo_keys, ({"photo_id": id, "secret": KEY} for id in ids))
    insert(store, tables.conditions, ({"photo_id": id, "data": encrypt(KEY, CONDITIONS)} for id in ids))
    template = {"model_hash": MODEL, "data": encrypt(KEY, chance.randbytes(1024))}
    insert(store, tables.templates, ({"photo_id": id, "person_id": id, **template} for id in ids))
    insert(store, tables.cameras, ({"name": camera} for camera in CAMERAS))
    insert(store, tables.passages, _passages(chance, passages, ids[:REGULARS]))
    insert(store, tables.holds, ({"passage_seq": seq, "note": ""} for seq in range(1, passages + 1, 2000)))
    with store.database.writing() as connection:
        put(connection, tables.counters, name=HEAD, value=passages)
    return ids


def insert(store, table, rows):
    while batch := list(itertools.islice(rows, BATCH)):
        with store.database.writing() as connection:
            connection.execute(table.insert(), batch)


def _person(id):
    name = f"person {id}"
    return {"id": id, "name": name, "folded_name": name, "consent": "", "active": True, "created_at": now()}


def _passages(chance, count, regulars):
    first, step = now() - timedelta(days=DAYS), timedelta(days=DAYS) / count
    cameras = chance.choices(list(CAMERAS), CAMERAS.values(), k=count)
    outcomes = chance.choices(list(OUTCOMES), OUTCOMES.values(), k=count)
    same = {"source": "live", "direction": "in", "engine": "neural", "model_hash": MODEL, "version": "0"}
    for seq, camera, outcome in zip(itertools.count(1), cameras, outcomes):
        person_id = None
        if outcome == "named":
            person_id = regulars[0] if chance.random() < 0.1 else chance.choice(regulars)
        yield {
            **same,
            **dict.fromkeys(("started_at", "ended_at", "stored_at"), first + seq * step),
            **dict.fromkeys(("person_id", "decided_person_id"), person_id),
            "seq": seq,
            "id": chance.randbytes(16).hex(),
            "camera": camera,
            "outcome": outcome,
            "face_width": chance.uniform(40, 160),
            "score": chance.uniform(0, 12),
            "held": seq % 2000 == 1,
        }


def searches(ids):
    """Every combination of a common, a rare or no value for each filter."""
    week = now() - timedelta(days=20), now() - timedelta(days=13)
    choices = [None, *ids[:2]], [None, "front", "cellar", "gone"], [(None, None), week]
    outcomes = [None, "named", "unnamed", "no_match", "ambiguous"]
    for person_id, camera, (since, until), outcome, held in itertools.product(
        *choices, outcomes, [False, True]
    ):
        yield Search(person_id, camera, since, until, outcome, held)


def measure(store, ids):
    times = []
    for search in searches(ids):
        for cursor in {None, store.history.page(search).next}:
            times.append((milliseconds(partial(store.history.page, search, cursor=cursor), ROUNDS), search))
    slowest, search = max(times, key=lambda pair: pair[0])
    print(f"{len(times)} history queries: median {statistics.median(ms for ms, _ in times):.1f} ms")
    print(f"the slowest: {slowest:.1f} ms, for {search}")
    for name, call in {
        "a camera's statistics": partial(store.cameras.statistics, "front"),
        "a page of people": store.people.page,
        "a search for nobody's name": partial(store.people.page, search="nobody"),
        "storing a passage": lambda: store.passages.record(new_passage()),
        "retention, with nothing due": store.expire,
        "asking who has changed": partial(store.gallery.changes, store.gallery.revision()),
        "one person's templates": lambda: list(store.gallery.templates(MODEL, ids[:1])),
        f"{len(ids):,} templates": lambda: list(store.gallery.templates(MODEL)),
    }.items():
        print(f"{name}: {milliseconds(call, ROUNDS):.1f} ms")


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--postgres", action="store_true", help="use a temporary PostgreSQL server")
    arguments.add_argument("--passages", type=int, default=1_000_000)
    arguments.add_argument("--people", type=int, default=100_000)
    return arguments


@contextmanager
def filled_store(options, add_more=lambda store: None):
    """A temporary store, its settings, and the people's ids."""
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        url = f"sqlite:///{home}/portico.db"
        if options.postgres:
            url = stack.enter_context(Postgres()).new_database()
        store = stack.enter_context(open_store(settings := load_settings(home=home, database=url)))
        ids = fill(store, options.passages, options.people)
        add_more(store)
        if options.postgres:
            with store.database.maintaining() as connection:
                connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have, over a month
        yield store, settings, ids


def main():
    with filled_store(parser(__doc__).parse_args()) as (store, _, ids):
        measure(store, ids)


if __name__ == "__main__":
    main()
