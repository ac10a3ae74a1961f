import json

from portico import samples
from portico.cli.demo import ENROLLED, WALKS


def assert_right_names(printed, engine):
    """Each of the demo's walks makes one passage, with the walker's name unless they are a stranger."""
    events = map(json.loads, printed.splitlines())
    passages = sorted((one for one in events if one["type"] == "passage"), key=lambda one: one["started_at"])
    expected = [samples.name(walk.person) if walk.person in ENROLLED else None for walk in WALKS]
    assert [passage["person"] for passage in passages] == expected
    assert {passage["engine"] for passage in passages} == {engine}
