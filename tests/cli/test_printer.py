import json
from threading import Event

from portico.cli.supervisor.printer import printing_events
from tests.support.records import walk
from tests.support.waiting import until


def test_a_passage_stored_just_before_redis_restarts_is_still_printed(store, bus, redis_server, capsys):
    with printing_events(store, bus, ["door"], Event()):
        passage = walk(store, camera="door")
        until(lambda: redis_server.client.info("clients")["blocked_clients"])
        redis_server.stop()
        redis_server.start()
    assert [json.loads(line)["id"] for line in capsys.readouterr().out.splitlines()] == [passage.id]
