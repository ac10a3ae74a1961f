"""For how long an erasure holds other writers up, among a million passages that all have a picture.

python -m benchmarks.erasure [--postgres]
"""

import multiprocessing
import random
import secrets
import time
from dataclasses import replace

from msgspec import msgpack
from sqlalchemy import String, func, literal, select

from benchmarks.history import filled_store, insert, parser
from portico.store import keys, open_store, tables
from tests.support.records import enrol, new_passage

SCENE = 150_000  # bytes; a colour picture of the whole view
LEAVERS_PASSAGES = 300  # ten a day
STEP = 10_000


def add_what_passages_bring(store, count, picture_bytes):
    """An event, a candidate, a picture and a key for each. The pictures are noise, as encrypted ones are."""
    passage, picture = tables.passages.c, literal(secrets.token_bytes(picture_bytes))
    fields = literal({"camera": "front", "source": "live", "direction": "in"}, tables.Json)
    derived = {
        tables.events: {
            "seq": passage.seq,
            "type": literal("passage", String),
            "subject": passage.id,
            "person_id": passage.person_id,
            "stored_at": passage.stored_at,
            "fields": fields,
        },
        tables.candidates: {
            "passage_seq": passage.seq,
            "person_id": passage.person_id,
            "score": passage.score,
        },
        tables.pictures: {
            "passage_seq": passage.seq,
            "position": literal(0),
            "named": passage.person_id.is_not(None),
            "stored_at": passage.stored_at,
            "jpeg": picture,
        },
    }
    for first in range(1, count + 1, STEP):
        with store.database.writing() as connection:
            for table, columns in derived.items():
                rows = select(*columns.values()).where(passage.seq.between(first, first + STEP - 1))
                if table is tables.candidates:
                    rows = rows.where(passage.person_id.is_not(None))
                connection.execute(table.insert().from_select(list(columns), rows))
    chance = random.Random(0)
    blocks = (
        {"block": block, "slots": msgpack.encode({slot: chance.randbytes(16) for slot in range(keys.BLOCK)})}
        for block in range(count // keys.BLOCK + 1)
    )
    insert(store, tables.picture_keys, blocks)


def keep_storing(settings, ready, stop, longest):
    with open_store(settings) as store:
        store.passages.record(new_passage())
        ready.set()
        while not stop.wait(0.02):
            start = time.perf_counter()
            store.passages.record(new_passage())
            longest.value = max(longest.value, time.perf_counter() - start)


def measure(what, settings, action):
    """Another process stores a passage every 20 ms meanwhile."""
    context = multiprocessing.get_context("spawn")
    ready, stop, longest = context.Event(), context.Event(), context.Value("d")
    writer = context.Process(target=keep_storing, args=(settings, ready, stop, longest))
    writer.start()
    ready.wait()
    start = time.perf_counter()
    outcome = action()
    took = time.perf_counter() - start
    stop.set()
    writer.join()
    assert writer.exitcode == 0
    print(f"{what}: {took:.1f} s, and storing a passage took up to {longest.value:.2f} s", flush=True)
    return outcome


def size(store):
    with store.database.reading() as connection:
        if store.database.kind == "postgresql":
            return connection.scalar(select(func.pg_database_size(func.current_database())))
        return connection.exec_driver_sql("SELECT * FROM pragma_page_count").scalar() * 4096


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--picture-bytes", type=int, default=8000)
    options = arguments.parse_args()
    with filled_store(
        options, lambda store: add_what_passages_bring(store, options.passages, options.picture_bytes)
    ) as (store, settings, ids):
        leaver = enrol(store, "Leaver")
        for _ in range(LEAVERS_PASSAGES):
            store.passages.record(replace(new_passage(leaver), pictures=[secrets.token_bytes(SCENE)]))
        with store.database.writing() as connection:
            connection.execute(tables.passages.update().where(tables.passages.c.held), {"held": False})
        print(f"the database has {size(store) / 1e9:.1f} GB", flush=True)
        measure("with no erasure", settings, lambda: time.sleep(5))
        for who, person_id in (("somebody with scenes", leaver.id), ("the most often seen", ids[0])):
            receipt = measure(
                f"erasing {who}", settings, lambda id=person_id: store.erase(id, by="benchmark")
            )
            print(f"  {receipt.passages:,} passages; the receipt ends with: {receipt.beyond_reach[-1]}")


if __name__ == "__main__":
    main()
