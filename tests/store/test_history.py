import itertools
import random
from datetime import timedelta

import pytest

from portico.errors import InputError, LimitError
from portico.store.history import Search
from portico.store.paging import every
from tests.support.records import START, enrol, walk


def matches(passage, search):
    outcomes = ("named",) if passage.person_id else ("unnamed", passage.reason)
    return (
        search.person_id in (None, passage.person_id)
        and search.camera in (None, passage.camera)
        and (search.since is None or search.since <= passage.started_at < search.until)
        and search.outcome in (None, *outcomes)
        and (passage.hold is not None or not search.held)
    )


def test_every_mix_of_filters_pages_through_just_what_matches(any_store):
    chance, ada, stored = random.Random(0), enrol(any_store, "Ada"), []
    people = [ada, enrol(any_store, "Grace"), None, None]
    for _ in range(40):
        at = START + timedelta(minutes=chance.randrange(6))  # many share a moment
        reason, camera = chance.choice(["no_match", "too_small"]), chance.choice("ab")
        passage = walk(any_store, chance.choice(people), at=at, reason=reason, camera=camera)
        stored.append(any_store.passages.hold(passage.id, by="test") if chance.random() < 0.5 else passage)
    stored.sort(key=lambda passage: (passage.started_at, passage.seq), reverse=True)
    window = START + timedelta(minutes=1), START + timedelta(minutes=4)
    for person_id, camera, times, outcome, held in itertools.product(
        [None, ada.id],
        [None, "a"],
        [(None, None), window],
        [None, "named", "unnamed", "too_small"],
        [False, True],
    ):
        search = Search(person_id, camera, *times, outcome, held)
        found = every(lambda cursor, search=search: any_store.history.page(search, cursor=cursor, limit=4))
        assert list(found) == [passage for passage in stored if matches(passage, search)], search


def test_a_new_passage_does_not_shift_the_next_page(store):
    older, _ = walk(store), walk(store)
    cursor = store.history.page(Search(), limit=1).next
    walk(store)
    assert store.history.page(Search(), cursor=cursor).items == [older]


@pytest.mark.parametrize("cursor", ["x", "!!!!", "é", "AQ==", "kgEC"])
def test_a_made_up_cursor_is_bad_input(store, cursor):
    with pytest.raises(InputError, match="cursor"):
        store.history.page(Search(), cursor=cursor)


@pytest.mark.parametrize("limit", [0, 1001])
def test_a_page_has_a_limit(store, limit):
    with pytest.raises(LimitError):
        store.history.page(Search(), limit=limit)
