from concurrent.futures import ThreadPoolExecutor

import pytest

from portico.store.events import CursorExpiredError
from tests.support.records import cursor_of, new_passage, walk


def test_a_reader_among_racing_writers_gets_each_passage_once_and_in_order(any_store):
    any_store.check()
    passages, read = [new_passage() for _ in range(40)], []
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(any_store.passages.record, p) for p in passages for _ in range(2)]
        finished = False
        while not finished:
            finished = all(write.done() for write in writes)
            read += any_store.events.after(read[-1].seq if read else 0)
    assert sum(write.result() for write in writes) == 40
    assert [event.seq for event in read] == list(range(1, 41))
    assert {event.data["id"] for event in read} == {passage.id for passage in passages}


def test_a_cursor_from_beyond_the_head_is_an_error(store):
    assert store.events.after(walk(store).seq) == []
    with pytest.raises(CursorExpiredError):
        store.events.after(store.events.head() + 1)


def test_one_holder_at_a_time_moves_a_named_cursor(any_store):
    events, start = any_store.events, walk(any_store).seq
    assert events.claim("mqtt", "first", seconds=600) == start
    assert events.claim("mqtt", "second", seconds=600) is None
    events.advance("mqtt", "first", start + 1)
    events.claim("mqtt", "first", seconds=-1)  # its lease runs out
    assert events.claim("mqtt", "second", seconds=600) == start + 1
    events.advance("mqtt", "first", start + 5)
    assert (cursor_of(any_store, "mqtt"), cursor_of(any_store, "other")) == (start + 1, None)
    events.release("mqtt", "second")
    assert events.claim("mqtt", "third", seconds=600) == start + 1
