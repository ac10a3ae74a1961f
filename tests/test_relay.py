import json

from portico.bus import events, keys
from portico.bus.events import publish, wait_for_events
from portico.relay import relay
from tests.support.records import enrol, walk


def published(bus):
    return [json.loads(fields[b"event"]) for _, fields in bus.xrange(keys.EVENTS)]


def test_the_stream_copies_the_outbox_once_and_in_order(store, bus):
    for _ in range(3):
        walk(store)
        relay(store, bus)
        relay(store, bus)
    assert published(bus) == [event.data for event in store.events.after(None)]
    assert wait_for_events(bus, 2)
    assert not wait_for_events(bus, 3, 0.01)


def test_an_emptied_redis_gets_the_latest_events_again(store, bus):
    passage = walk(store)
    relay(store, bus)
    bus.flushall()
    relay(store, bus)
    assert [event["id"] for event in published(bus)] == [passage.id]


def test_a_copy_of_another_database_is_replaced(store, bus):
    publish(bus, [(2e9, {"seq": 99, "type": "passage"})], up_to=99)
    passage = walk(store)
    relay(store, bus)
    assert [event["id"] for event in published(bus)] == [passage.id]


def test_the_stream_is_bounded_in_length_and_age(bus, monkeypatch):
    monkeypatch.setattr(events, "MAX_EVENTS", 3)
    publish(bus, [(0 if seq < 4 else 2e9, {"seq": seq, "type": "passage"}) for seq in range(1, 6)], up_to=5)
    assert [event["seq"] for event in published(bus)] == [4, 5]
    publish(bus, [(2e9, {"seq": seq, "type": "passage"}) for seq in (6, 7)], up_to=7)
    assert [event["seq"] for event in published(bus)] == [5, 6, 7]


def test_erasure_removes_every_mention_and_what_is_held_of_an_open_passage(store, bus):
    ada, bob = enrol(store, "Ada"), enrol(store, "Bob")
    walk(store, ada)
    walk(store, candidates=[(ada.id, 0.1)], frames=[])
    bobs = walk(store, bob)
    bus.hset(keys.passage("open"), mapping={"next": 1, "person": ada.id, "evidence": "her face"})
    relay(store, bus)
    store.erase(ada.id, by="test")
    relay(store, bus)
    assert [event["type"] for event in published(bus) if ada.id in str(event)] == ["person.erased"]
    assert bobs.id in str(published(bus))
    assert bus.hgetall(keys.passage("open")) == {b"next": b"1"}
