import json
import re
from contextlib import contextmanager
from datetime import timedelta

import pytest

from portico.bus.cameras import Problem
from portico.errors import SettingsError
from portico.gateway.integrations import delivering
from portico.settings import load_settings
from portico.store.values import now
from portico.watching.status import summarise
from tests.support.records import cursor_of, enrol, walk
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def broker(start_broker):
    return start_broker()


@contextmanager
def gateway(store, broker, cameras=None, **options):
    with delivering(load_settings(mqtt=broker.settings | options), store, lambda: summarise(cameras or {})):
        until(lambda: cursor_of(store, "mqtt") is not None)
        yield


def delivered(store):
    until(lambda: cursor_of(store, "mqtt") == store.events.head())


def seen(store, name, **passage):
    person = enrol(store, name)
    walk(store, person, at=now(), **passage)
    delivered(store)
    return person


def test_status_says_whether_a_gateway_is_publishing(store, broker):
    with gateway(store, broker):
        until(lambda: broker.retained().get("portico/status") == "online")
    until(lambda: broker.retained()["portico/status"] == "offline")


def test_a_subscriber_that_was_away_gets_events_in_order_but_no_stale_identified(store, broker):
    inbox, ada = broker.inbox("portico/cameras/door/events"), enrol(store, "Ada")
    with gateway(store, broker, fresh_for=100):
        store.passages.identify("stale", "door", ada.id, now() - timedelta(seconds=98))
        store.passages.identify("fresh", "door", ada.id, now())
        walk(store, ada, id="stale", at=now() - timedelta(seconds=98))
        delivered(store)
    broker.publish("timer", "running", "-r", "-D", "publish", "message-expiry-interval", "2")
    until(lambda: "timer" not in broker.retained())
    events = [json.loads(message["payload"]) for message in inbox()]
    assert [(event["event_type"], event["id"], event["person"]) for event in events] == [
        ("identified", "fresh", "Ada"),
        ("passage", "stale", "Ada"),
    ]


def test_home_assistant_is_told_of_topics_that_exist(store, broker):
    store.cameras.report("door", "up", now())
    cameras = {"door": None}
    with gateway(store, broker, cameras):
        ada = seen(store, "Ada")
        retained = until(lambda: "portico/cameras/door/state" in (held := broker.retained()) and held)
        watching = json.loads(retained["homeassistant/binary_sensor/portico_watching/config"])
        assert json.loads(retained[watching["state_topic"]])["watching"]
        sensor = json.loads(retained[f"homeassistant/sensor/portico/{ada.id}/config"])
        connection = json.loads(retained["homeassistant/binary_sensor/portico/door/config"])
        events = json.loads(retained["homeassistant/event/portico/door/config"])
        assert sensor["name"] == "Ada last seen"
        assert json.loads(retained[sensor["state_topic"]])["camera"] == "door"
        assert retained[sensor["availability_topic"]] == "online"
        assert retained[connection["state_topic"]] == connection["payload_on"]
        assert events["state_topic"] == "portico/cameras/door/events"

        cameras["door"] = Problem("alignment", "it has stalled")
        until(lambda: broker.retained()[connection["state_topic"]] == connection["payload_off"])
        until(lambda: "it has stalled" in broker.retained()[watching["state_topic"]])


def test_a_recording_does_not_change_when_somebody_was_last_seen(store, broker):
    with gateway(store, broker):
        ada = seen(store, "Ada", id="live")
        walk(store, ada, at=now(), source="file")
        delivered(store)
    assert json.loads(broker.retained()[f"portico/people/{ada.id}/last_seen"])["id"] == "live"


def test_names_never_reach_a_topic(store, broker):
    inbox = broker.inbox("#")
    with gateway(store, broker):
        for name in ("<b>x</b>", "a/b#+", "../x", "José 김"):
            seen(store, name, camera=name)
    topics = {message["topic"] for message in inbox()}
    assert all(re.fullmatch(r"[a-z_]+(/[A-Za-z0-9_-]+)+", topic) for topic in topics)
    assert sum(bool(re.fullmatch("portico/cameras/[^/]+/events", topic)) for topic in topics) == 4


def test_a_correction_or_a_new_name_mends_what_is_retained(store, broker):
    with gateway(store, broker):
        ada, grace = seen(store, "Ada", id="walk"), enrol(store, "Grace")
    with gateway(store, broker):
        store.passages.correct("walk", grace.id, by="test")
        store.people.update(grace.id, name="Grace Hopper", by="test")
        until(lambda: ada.id not in str(broker.retained()) and "Grace Hopper" in str(broker.retained()))


def test_what_is_retained_expires_with_the_passage_though_no_gateway_runs(store, broker):
    ada = enrol(store, "Ada")
    with gateway(store, broker):
        walk(store, ada, at=now() - timedelta(days=30))
        grace = seen(store, "Grace")
    until(lambda: ada.id not in str(broker.retained()))
    assert grace.id in str(broker.retained())


@pytest.mark.parametrize("away", ["nobody", "the broker", "the gateway"])
def test_erasure_clears_retained_messages(store, broker, away):
    with gateway(store, broker):
        ada, grace = seen(store, "Ada"), seen(store, "Grace")
        if away == "the broker":
            broker.stop()
            store.erase(ada.id, by="test")
            broker.start()
        elif away == "nobody":
            store.erase(ada.id, by="test")
        delivered(store)
    if away == "the gateway":
        store.erase(ada.id, by="test")
        with gateway(store, broker):
            delivered(store)
    retained = str(broker.retained())
    assert grace.id in retained
    assert ada.id not in retained and "Ada" not in retained


def test_an_erased_person_is_cleared_again_from_a_broker_that_restored_a_backup(store, broker):
    with gateway(store, broker):
        ada = seen(store, "Ada")
        broker.stop()
        backup = broker.database.read_bytes()
        assert b"Ada" in backup
        broker.start()
        store.erase(ada.id, by="test")
        delivered(store)
        broker.stop()
        broker.database.write_bytes(backup)
        broker.start()
        until(lambda: ada.id not in str(broker.retained()))


def test_without_home_assistant_no_name_is_retained(store, broker):
    with gateway(store, broker):
        ada = seen(store, "Ada")
    with gateway(store, broker, home_assistant=False):
        seen(store, "Grace")
        until(lambda: "Ada" not in str(broker.retained()))
    assert f"portico/people/{ada.id}/last_seen" in broker.retained()
    assert "Grace" not in str(broker.retained())


def test_a_second_gateway_does_not_disturb_the_first(store, broker):
    inbox = broker.inbox("portico/#")
    with gateway(store, broker):
        seen(store, "Ada")
        with gateway(store, broker):
            seen(store, "Grace")
        seen(store, "Alan")
        messages = [message for message in inbox() if not message["retain"]]
        assert [each["payload"] for each in messages if each["topic"] == "portico/status"] == ["online"]
        assert sum(each["topic"] == "portico/cameras/door/events" for each in messages) == 3


def test_a_whole_gateway_publishes_over_tls_with_a_password(store, start_broker, start_gateway, tmp_path):
    broker = start_broker(password="p@ss#w%rd")
    config = tmp_path / "portico.toml"
    config.write_text(f'mqtt.ca_file = "{broker.settings.pop("ca_file").name}"')  # beside this file
    served = start_gateway(config=config, mqtt=broker.settings)
    until(lambda: "portico/status" in broker.retained())
    assert seen(store, "Ada").id in str(broker.retained())
    assert 'portico_delivery_failing{receiver="mqtt"} 0.0' in served.client.get(f"{served.url}/metrics").text


@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket")  # paho drops it when the handshake fails
@pytest.mark.parametrize(
    ("mistake", "cause"),
    [({"password": "hunter2"}, "Not authorized"), ({"ca_file": None}, "certificate verify failed")],
)
def test_a_refused_connection_is_logged_with_its_cause(store, start_broker, caplog, mistake, cause):
    with gateway(store, start_broker(password="hunter3"), **mistake):
        until(lambda: cause in caplog.text)
    assert "hunter" not in caplog.text


@pytest.mark.parametrize(
    ("mqtt", "cause"),
    [
        ({"url": "mqtt://door:hunter2@127.0.0.1"}, "not in the URL"),
        ({"url": "mqtt://127.0.0.1", "prefix": "a/#"}, "prefix"),
        ({"url": "mqtt://127.0.0.1", "ca_file": "ca.pem"}, "mqtts://"),
        ({"url": "mqtts://127.0.0.1", "ca_file": "missing.pem"}, "No such file"),
    ],
)
def test_bad_settings_stop_the_start(store, mqtt, cause):
    with (
        pytest.raises(SettingsError, match=cause) as refusal,
        delivering(load_settings(mqtt=mqtt), store, None),
    ):
        pass
    assert "hunter2" not in str(refusal.value)
