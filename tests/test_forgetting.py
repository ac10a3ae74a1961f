from portico.bus import keys
from portico.forgetting import forget
from portico.relay import relay
from portico.settings import load_settings
from tests.support.needs import free_port
from tests.support.records import enrol, walk


def test_forget_reaches_redis_with_no_worker_running(portico, store, bus):
    ada = enrol(store, "Zephyrine")
    walk(store, ada)
    walk(store, candidates=[(ada.id, 0.3)], frames=[])
    walk(store, enrol(store, "Grace"))
    relay(store, bus)
    assert str(bus.xrange(keys.EVENTS)).count("Zephyrine") == 2
    assert portico("forget", "Zephyrine", "--yes").status == 0
    left = str(bus.xrange(keys.EVENTS))
    assert ("Zephyrine" in left, "Grace" in left, "person.erased" in left) == (False, True, True)


def test_a_redis_that_is_away_stops_no_erasure_and_is_on_the_receipt(store):
    settings = load_settings(redis=f"redis://127.0.0.1:{free_port()}")
    receipt = forget(store, settings, enrol(store, "Ada").id, by="test")
    assert "Redis" in receipt.beyond_reach[-1]
    assert store.people.count() == 0
