import base64
import json
import logging
from contextlib import contextmanager
from datetime import timedelta

import pytest
from prometheus_client import REGISTRY

from portico.errors import SettingsError
from portico.gateway.integrations import delivering
from portico.gateway.integrations.webhooks import signed
from portico.settings import load_settings
from portico.settings.retention import Retention
from portico.store.retention import Housekeeping
from portico.store.values import now
from portico.watching.status import summarise
from tests.support import needs
from tests.support.manual import example
from tests.support.records import cursor_of, enrol, walk
from tests.support.waiting import until

SECRET = base64.b64encode(b"a key of more than twenty-four bytes").decode()


pytestmark = pytest.mark.usefixtures("quick_retries")


@contextmanager
def gateway(store, options=None, **urls):
    webhooks = {name: {"url": url, "secret": SECRET, **(options or {})} for name, url in urls.items()}
    with delivering(load_settings(webhooks=webhooks), store, lambda: summarise({})):
        until(lambda: all(cursor_of(store, f"webhook:{name}") is not None for name in urls))
        yield


def accepted(server, field="id"):
    return [json.loads(body)[field] for _, body, status in server.requests if status == 204]


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"portico_{name}", {"receiver": "webhook:hr", **labels})


def test_signature_matches_the_example_of_standard_webhooks():
    webhook = {"url": "http://127.0.0.1", "secret": "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"}
    key = load_settings(webhooks={"hr": webhook}).webhooks["hr"].key
    headers = signed(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_new_receiver_gets_signed_events_from_now_on(store, start_webhook):
    server, person = start_webhook(), enrol(store, "José 김")
    with gateway(store, hr=server.url):
        passage = walk(store, person)
        until(lambda: server.requests)
    [(headers, body, _)] = server.requests
    assert json.loads(body) == store.events.after(passage.seq - 1)[0].data
    documented = {}
    exec(example("integrations.md", "python"), documented)
    assert documented["is_genuine"](SECRET, headers, body)
    assert not documented["is_genuine"](SECRET, headers, body + b" ")


@pytest.mark.parametrize("status", [302, 404, 503])
def test_a_refused_event_is_retried_under_one_id_and_order_is_kept(store, start_webhook, status):
    server = start_webhook()
    server.status = status
    with gateway(store, hr=server.url):
        ids = [walk(store).id for _ in range(3)]
        until(lambda: len(server.requests) >= 3 and metric("delivery_backlog_events") == 3)
        assert metric("delivery_failing") == 1
        server.status = 204
        until(lambda: metric("delivery_failing") == metric("delivery_backlog_events") == 0)
    assert accepted(server) == ids
    assert len({headers["webhook-id"] for headers, *_ in server.requests}) == 3


def test_events_stored_while_no_gateway_ran_are_delivered(store, start_webhook):
    server = start_webhook()
    with gateway(store, hr=server.url):
        first = walk(store)
        until(lambda: server.requests)
    second = walk(store)
    with gateway(store, hr=server.url):
        until(lambda: second.id in accepted(server))
    assert accepted(server) == [first.id, second.id]


def test_slow_and_dead_receivers_hold_up_nobody_else(store, start_webhook):
    slow, quick = start_webhook(), start_webhook()
    slow.awake.clear()
    with gateway(store, slow=slow.url, dead=f"http://127.0.0.1:{needs.free_port()}", quick=quick.url):
        ids = [walk(store).id for _ in range(5)]
        until(lambda: accepted(quick) == ids and slow.requests)
        assert set(accepted(slow)) == {ids[0]}
        slow.awake.set()


def test_a_reply_that_trickles_is_given_up_and_tried_again(store, start_webhook, monkeypatch, caplog):
    monkeypatch.setattr("portico.gateway.integrations.webhooks.PATIENCE", 0.5)
    server = start_webhook()
    server.trickling = True
    with gateway(store, hr=server.url):
        walk(store)
        until(lambda: len(server.requests) > 1 and "no whole answer" in caplog.text)
        server.trickling = False
        until(lambda: cursor_of(store, "webhook:hr") == store.events.head())


@pytest.mark.parametrize(("options", "sent"), [({}, []), ({"recordings": True}, ["identified"])])
def test_a_recording_is_not_announced_as_an_arrival_unless_asked(store, start_webhook, options, sent):
    server, ada = start_webhook(), enrol(store, "Ada")
    with gateway(store, {"fresh_for": 600, **options}, hr=server.url):
        store.passages.identify("walk", "door", ada.id, now(), "file")
        walk(store, ada, id="walk", source="file")
        until(lambda: "passage" in accepted(server, "type"))
    assert accepted(server, "type") == [*sent, "passage"]
    assert set(accepted(server, "source")) == {"file"}


def test_a_lease_from_before_the_clock_was_set_back_holds_up_nobody(store):
    store.events.claim("webhook:hr", "a gateway that died", 400 * 86400)
    assert store.events.claim("webhook:hr", "its successor", 20) is not None
    assert store.events.claim("webhook:hr", "another", 20) is None


def test_identified_is_dropped_once_it_is_late(store, start_webhook):
    server, ada = start_webhook(), enrol(store, "Ada")
    with gateway(store, {"fresh_for": 60}, hr=server.url):
        late = metric("deliveries_total", outcome="late")
        store.passages.identify("old", "door", ada.id, now() - timedelta(seconds=61))
        store.passages.identify("fresh", "door", ada.id, now())
        until(lambda: server.requests)
    assert accepted(server) == ["fresh"]
    assert metric("deliveries_total", outcome="late") == late + 1


def test_identified_that_goes_stale_between_retries_gives_way_to_its_passage(store, start_webhook):
    server, ada = start_webhook(), enrol(store, "Ada")
    server.status = 503
    with gateway(store, {"fresh_for": 0.5}, hr=server.url):
        store.passages.identify("walk", "door", ada.id, now() + timedelta(hours=1))  # a clock that is ahead
        walk(store, ada, id="walk")
        until(lambda: server.requests and json.loads(server.requests[-1][1])["type"] == "passage")
        server.status = 204
        until(lambda: accepted(server))
    assert accepted(server, "type") == ["passage"]


def test_a_receiver_that_fails_on_each_identified_stays_failing(store, start_webhook):
    server, ada = start_webhook(), enrol(store, "Ada")
    server.status = 503
    with gateway(store, {"fresh_for": 1, "events": ["identified"]}, hr=server.url):
        store.passages.identify("walk", "door", ada.id, now())
        walk(store, ada, id="walk")
        until(lambda: cursor_of(store, "webhook:hr") == store.events.head())
        assert metric("delivery_failing") == 1


def test_a_retry_never_sends_somebody_who_was_erased_meanwhile(store, start_webhook):
    server, ada = start_webhook(), enrol(store, "Ada")
    server.status = 503
    with gateway(store, hr=server.url):
        walk(store, ada)
        until(lambda: server.requests)
        store.erase(ada.id, by="test")
        until(lambda: b"person.erased" in server.requests[-1][1])
        server.status = 204
        until(lambda: accepted(server))
    assert accepted(server, "type") == ["person.erased"]


def test_only_the_chosen_types_are_sent(store, start_webhook):
    server = start_webhook()
    with gateway(store, {"events": ["passage"]}, hr=server.url):
        walk(store, enrol(store, "Ada"))
        until(lambda: server.requests)
    assert accepted(server, "type") == ["passage"]


def test_two_gateways_deliver_each_event_once_and_one_takes_over(any_store, start_webhook):
    server = start_webhook()
    first = gateway(any_store, hr=server.url)
    first.__enter__()
    with gateway(any_store, hr=server.url):
        ids = [walk(any_store).id for _ in range(10)]
        until(lambda: ids[-1] in accepted(server))
        first.__exit__(None, None, None)
        ids += [walk(any_store).id for _ in range(10)]
        until(lambda: ids[-1] in accepted(server))
    assert accepted(server) == ids


def test_a_cursor_that_expired_goes_on_from_the_oldest_event(store, start_webhook, caplog):
    server = start_webhook()
    with gateway(store, hr=server.url):
        pass
    walk(store)
    Housekeeping(store.database, Retention(passage_days=1e-12), store.ledger_file).run()
    kept = walk(store)
    with gateway(store, hr=server.url):
        until(lambda: server.requests)
    assert accepted(server) == [kept.id]
    assert "events expired before webhook:hr took them" in caplog.text


def test_logs_name_the_receiver_and_none_of_its_secrets(store, start_webhook, caplog):
    caplog.set_level(logging.DEBUG, "portico")
    server = start_webhook()
    server.status = 500
    dead = f"http://user:hunter2@127.0.0.1:{needs.free_port()}/t0ken"
    with gateway(store, hr=f"{server.url}/t0ken?key=hunter2", dead=dead):
        walk(store)
        until(lambda: "webhook:hr failed" in caplog.text and "webhook:dead failed" in caplog.text)
    assert "answered 500" in caplog.text
    assert not any(secret in caplog.text for secret in ("hunter2", "t0ken", SECRET))


def test_the_documented_settings_take_their_secrets_from_variables(tmp_path, monkeypatch):
    file = tmp_path / "portico.toml"
    file.write_text(example("integrations.md", "toml") + example("integrations.md", "toml", 1))
    monkeypatch.setenv("PORTICO_CONFIG", str(file))
    monkeypatch.setenv("PORTICO_WEBHOOKS__ATTENDANCE__SECRET", SECRET)
    monkeypatch.setenv("PORTICO_MQTT__PASSWORD", "123456")
    settings = load_settings()
    assert settings.webhooks["attendance"].key == base64.b64decode(SECRET)
    assert settings.mqtt.password.get_secret_value() == "123456"
    assert not any(secret in repr(settings) for secret in (SECRET, "123456", "example.org/portico"))


@pytest.mark.parametrize("secret", ["hunter2", "aHVudGVyMg==", "hünter2" * 9])
def test_a_weak_secret_is_refused_without_being_shown(secret):
    with pytest.raises(SettingsError, match="openssl rand") as refusal:
        load_settings(webhooks={"hr": {"url": "http://127.0.0.1", "secret": secret}})
    assert secret not in str(refusal.value)
