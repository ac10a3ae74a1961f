import math
from dataclasses import replace

import pytest

from portico.errors import NotFoundError
from portico.settings import load_settings
from portico.store import open_store
from tests.support.records import START, enrol, new_passage, walk


def test_events_have_the_published_shape(any_store):
    ada = enrol(any_store, "Ada", external_id="00417")
    passage, head = new_passage(ada), any_store.events.head()
    any_store.passages.identify(passage.id, "door", ada.id, START)
    any_store.passages.record(passage)
    both = {"schema": 1, "id": passage.id, "camera": "door"}
    both |= {"person": "Ada", "person_id": ada.id, "external_id": "00417"}
    assert [event.data for event in any_store.events.after(head)] == [
        {**both, "seq": head + 1, "type": "identified", "source": "live", "at": "2027-01-02T09:00:00.800Z"},
        {
            **both,
            "seq": head + 2,
            "type": "passage",
            "source": "live",
            "direction": "in",
            "reason": None,
            "score": 0.71,
            "engine": "neural",
            "started_at": "2027-01-02T09:00:00.800Z",
            "ended_at": "2027-01-02T09:00:02.900Z",
        },
    ]


def test_detail_adds_frames_and_candidates_best_first(store):
    ada, grace = enrol(store, "Ada"), enrol(store, "Grace")
    frames = [{"frame": 31, "box": [1, 2, 3, 4], "eyes": None}]
    passage = walk(store, candidates=[(ada.id, 0.1), (grace.id, 0.3)], frames=frames)
    [event] = store.events.after(passage.seq - 1)
    assert (event.data["person"], event.data["reason"], event.data["frames"]) == (None, "no_match", frames)
    assert [(c["person"], c["score"]) for c in event.data["candidates"]] == [("Grace", 0.3), ("Ada", 0.1)]


def test_a_replay_sends_nothing_twice_and_nothing_after_the_passage(any_store):
    ada = enrol(any_store, "Ada")
    early, late, head = new_passage(ada), new_passage(ada), any_store.events.head()
    assert [any_store.passages.identify(early.id, "door", ada.id, START) for _ in range(2)] == [True, False]
    assert [any_store.passages.record(p) for p in (early, early, late)] == [True, False, True]
    assert [any_store.passages.identified_as(p.id) for p in (early, late)] == [ada.id, None]
    assert not any_store.passages.identify(late.id, "door", ada.id, START)
    assert [event.type for event in any_store.events.after(head)] == ["identified", "passage", "passage"]


def test_somebody_deactivated_a_moment_ago_is_not_named(store):
    ada = enrol(store, "Ada", active=False)
    assert not store.passages.identify("walk", "door", ada.id, START)
    assert walk(store, ada).person is None


def test_a_correction_keeps_the_first_decision_and_tells_readers(any_store):
    ada, grace = enrol(any_store, "Ada"), enrol(any_store, "Grace")
    first = walk(any_store, ada)
    nobody = any_store.passages.correct(first.id, None, by="test")
    any_store.passages.correct(first.id, grace.id, by="test")
    last = any_store.passages.correct(first.id, grace.id, by="test")
    assert (nobody.person, nobody.reason, last.person, last.reason) == (None, "corrected", "Grace", None)
    assert last.decision == first.decision
    told = [
        (e.type, e.data["person"], e.data["previous_person_id"]) for e in any_store.events.after(first.seq)
    ]
    assert told == [("passage.updated", None, ada.id), ("passage.updated", "Grace", None)]
    with pytest.raises(NotFoundError):
        any_store.passages.correct(first.id, "nobody's id", by="test")


def test_pictures_with_no_time_to_live_are_never_written():
    with open_store(load_settings(retention={"unnamed_picture_days": 0})) as store:
        named = new_passage(enrol(store, "Ada"))
        store.passages.record(named)
        assert store.history.picture(named.id, 1) == named.pictures[1]
        assert walk(store).pictures == 0


def test_an_infinite_margin_is_stored_as_none(any_store):
    decision = replace(new_passage().decision, margin=math.inf, score=math.nan)
    stored = walk(any_store, decision=decision).decision
    assert (stored.margin, stored.score) == (None, None)
