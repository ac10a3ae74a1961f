import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from itertools import islice
from unittest import mock

import pytest

from portico.gateway import streams
from portico.relay import relay
from portico.settings.retention import Retention
from portico.store.retention import Housekeeping
from tests.support.event_stream import following
from tests.support.manual import example
from tests.support.records import enrol, new_passage, walk
from tests.support.waiting import until


def ids(events, count):
    return [event["id"] for event in islice(events, count)]


def test_a_stream_starts_now_and_carries_the_outboxs_own_events(any_store, start_gateway):
    gateway = start_gateway()
    person = enrol(any_store, "José 김 <b>x</b>", external_id="00417")
    head = any_store.events.head()
    with following(gateway.client) as events:
        walk(any_store, person)
        assert next(events) == any_store.events.after(head)[0].data


def test_a_reader_that_keeps_reconnecting_misses_and_repeats_nothing(gateway):
    sent, received, cursor = [], [], 0
    writer = threading.Thread(target=lambda: sent.extend(walk(gateway.store).id for _ in range(60)))
    writer.start()
    with following(gateway.client) as _another_reader:
        while len(received) < 60:
            with following(gateway.client, cursor) as events:
                for event in islice(events, 6):
                    received.append(event["id"])
                    cursor = event["seq"]
    writer.join()
    assert received == sent


def test_a_stream_tells_where_it_starts_and_keeps_proxies_awake(gateway, monkeypatch):
    monkeypatch.setattr(streams, "HEARTBEAT", 0)
    walk(gateway.store)
    with gateway.client.stream("GET", "events") as reply:
        assert list(islice(reply.iter_lines(), 4)) == ["retry: 1000", "id: 1", "", ": still here"]


def test_last_event_id_beats_the_address_that_a_browser_reconnects_to(gateway):
    _, second = walk(gateway.store), walk(gateway.store)
    gateway.client.params = {"after": 0}
    with following(gateway.client, 1) as events:
        assert next(events)["id"] == second.id


def test_a_redis_restart_loses_no_event(redis_server, start_gateway):
    gateway = start_gateway()
    with following(gateway.client) as events:
        sent = [walk(gateway.store).id]
        redis_server.stop()
        sent.append(walk(gateway.store).id)
        redis_server.start()
        sent.append(walk(gateway.store).id)
        assert ids(events, 3) == sent
    with following(gateway.client, 1) as events:
        assert ids(events, 2) == sent[1:]


def test_a_stream_waits_for_a_database_that_is_away(postgres, postgres_url, start_gateway, caplog):
    gateway = start_gateway(database=postgres_url)
    with following(gateway.client) as events:
        postgres.stop()
        try:
            until(lambda: "waiting" in caplog.text)
            health = gateway.client_for().get(f"{gateway.url}/healthz")
            refusal = gateway.client_for("anybody").get("people")
        finally:
            postgres.start()
        passage = walk(gateway.store)
        assert next(events)["id"] == passage.id
    for reply in (health, refusal):
        assert (reply.status_code, reply.json()["message"]) == (503, "the database is unavailable")


@pytest.mark.parametrize(("cursor", "status"), [("0", 410), ("3", 410), ("9" * 30, 410), ("abc", 400)])
def test_a_cursor_that_cannot_be_resumed_is_an_error(gateway, cursor, status):
    walk(gateway.store), walk(gateway.store)
    Housekeeping(gateway.store.database, Retention(passage_days=1e-9), gateway.store.ledger_file).run()
    assert gateway.client.get("events", headers={"Last-Event-ID": cursor}).status_code == status


def test_a_replay_steps_over_an_erased_person(gateway):
    person = enrol(gateway.store, "Ada")
    walk(gateway.store, person)
    stranger = walk(gateway.store)
    gateway.client.delete(f"people/{person.id}")
    with following(gateway.client, 0) as events:
        assert [(event["type"], event["id"]) for event in islice(events, 2)] == [
            ("passage", stranger.id),
            ("person.erased", person.id),
        ]


def test_the_events_scope_does_not_open_the_history_from_before_the_token(gateway):
    walk(gateway.store)
    reader = gateway.client_with("events")
    later = walk(gateway.store)
    assert reader.get("events", params={"after": 0}).status_code == 403
    with following(reader, 1) as events:
        assert next(events)["id"] == later.id


def test_a_revoked_tokens_stream_ends_before_the_next_event(gateway):
    token, secret = gateway.store.tokens.create("a display", ["events"], by="test")
    with following(gateway.client_for(secret)) as revoked, following(gateway.client) as others:
        gateway.client.delete(f"tokens/{token.id}")
        passage = walk(gateway.store)
        assert list(revoked) == []
        assert next(others)["id"] == passage.id


def test_streams_share_one_reader_which_stops_with_the_last_of_them(gateway):
    with ExitStack() as stack:
        readers = [stack.enter_context(following(gateway.client)) for _ in range(30)]
        after = stack.enter_context(
            mock.patch.object(gateway.store.events, "after", wraps=gateway.store.events.after)
        )
        passage = walk(gateway.store)
        assert {next(events)["id"] for events in readers} == {passage.id}
        assert after.call_count < 15
    until(lambda: "portico_event_streams 0.0" in gateway.client.get(f"{gateway.url}/metrics").text)


@contextmanager
def stalled_client(gateway):
    """It reads nothing until the test does, and 10 MB of events then fill every buffer on the way."""
    with socket.create_connection(gateway.settings.gateway.address, timeout=60) as connection:
        request = f"GET /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {gateway.token}\r\n\r\n"
        connection.sendall(request.encode())
        connection.recv(1)
        with following(gateway.client) as events, connection.makefile("rb") as lines:
            sent = []
            for _ in range(8):
                passage = new_passage(frames=[{"padding": "x" * 1_250_000}])
                gateway.store.passages.record(passage)
                sent.append(passage.id)
                assert next(events)["id"] == passage.id
            yield sent, (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


def test_a_stalled_client_holds_up_nobody_and_then_catches_up(gateway):
    with stalled_client(gateway) as (sent, events):
        assert ids(events, len(sent)) == sent


def test_stopping_ends_open_streams_cleanly(gateway, caplog):
    with following(gateway.client) as events:
        gateway.stop()
        assert list(events) == []
    assert not caplog.text


def test_stopping_does_not_wait_for_a_stalled_client(gateway, caplog):
    with stalled_client(gateway):
        gateway.stop()
        assert not any(thread.name == "http" for thread in threading.enumerate())
    assert not caplog.text


@contextmanager
def documented_reader(position, gateway):
    program = example("api.md", "python", position)
    assert len(program.splitlines()) <= 10
    command = [sys.executable, "-uc", program.replace("http://127.0.0.1:8080", gateway.url)]
    environment = {**os.environ, "TOKEN": gateway.token}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as reader:
        try:
            yield reader.stdout
        finally:
            reader.kill()


def test_the_documented_reader_resumes_across_a_restart_of_the_gateway(gateway, start_gateway):
    with documented_reader(0, gateway) as lines:
        until(lambda: "portico_event_streams 1.0" in gateway.client.get(f"{gateway.url}/metrics").text)
        ada = enrol(gateway.store, "Ada")
        assert next(lines) == "1 person.updated None\n"
        gateway.stop()
        walk(start_gateway(gateway={"listen": gateway.settings.gateway.listen}).store, ada)
        assert next(lines) == "2 passage Ada\n"


def test_the_documented_redis_reader_resumes_across_a_restart_of_redis(redis_server, bus, store, gateway):
    with documented_reader(1, gateway) as lines:
        ada = enrol(store, "Ada")
        relay(store, bus)
        assert next(lines) == "1 person.updated None\n"
        redis_server.stop()
        walk(store, ada)
        redis_server.start()
        relay(store, bus)
        assert next(lines) == "2 passage Ada\n"
