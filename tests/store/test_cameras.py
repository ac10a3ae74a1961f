from datetime import timedelta

import pytest

from portico.errors import InputError
from portico.store.cameras import NOT_RUNNING, Outage, Statistics
from portico.store.paging import every
from portico.store.values import now
from tests.support.records import enrol, walk

HOUR_AGO = now().replace(microsecond=0) - timedelta(hours=1)


def at(seconds):
    return HOUR_AGO + timedelta(seconds=seconds)


def test_an_outage_is_stored_once_however_often_it_is_reported(any_store):
    reports = [("up", 0), ("down", 10), ("down", 15), ("up", 90), ("down", 95)]
    for state, seconds in reports:
        any_store.cameras.report("door", state, at(seconds), "timed out" if state == "down" else "")
    ongoing, past = Outage("door", at(95), None, "timed out"), Outage("door", at(10), at(90), "timed out")
    assert list(every(lambda cursor: any_store.cameras.outages(cursor=cursor, limit=1))) == [ongoing, past]
    assert any_store.cameras.outages(since=at(20), until=at(30)).items == [past]
    assert any_store.cameras.outages(since=at(200)).items == [ongoing]
    assert any_store.cameras.outages(camera="other").items == []


def test_silence_is_an_outage(any_store):
    any_store.cameras.report("door", "up", at(0))
    assert [camera.state for camera in any_store.cameras.states()] == ["down"]
    assert any_store.cameras.outages().items == [Outage("door", at(0), None, NOT_RUNNING)]


def test_a_report_from_the_future_neither_stands_for_up_nor_blocks_later_ones(any_store):
    any_store.cameras.report("door", "up", now() + timedelta(days=400))
    assert [camera.state for camera in any_store.cameras.states()] == ["down"]
    any_store.cameras.report("door", "down", at(5), "timed out")
    assert any_store.cameras.outages().items == [Outage("door", at(5), None, "timed out")]


def test_a_zone_is_drawn_emptied_and_given_back_to_the_settings(any_store):
    for zone in [((0, 0), (1, 0), (0.5, 1)), ()]:
        any_store.cameras.set_zone("door", zone, by="test")
        walk(any_store, camera="door")
        assert any_store.cameras.zones() == {"door": zone}
    any_store.cameras.set_zone("door", None, by="test")
    assert any_store.cameras.zones() == {}


@pytest.mark.parametrize(
    "zone", [[(0, 0), (1, 1)], [(0, 0), (1, 0), (2, 1)], [(0, 0), (1, 0), (float("nan"), 1)]]
)
def test_a_zone_that_is_no_polygon_in_the_picture_is_refused(store, zone):
    with pytest.raises(InputError):
        store.cameras.set_zone("door", zone, by="test")


def test_statistics_are_of_one_camera(store):
    walk(store, enrol(store, "Ada"), face_width=90)
    walk(store, face_width=50)
    walk(store, camera="other")
    assert store.cameras.statistics("door") == Statistics(
        passages=2, unnamed=1, face_widths=[50, 90], poor_quality=0, often_poor=False
    )


@pytest.mark.parametrize(("poor", "others", "often"), [(9, 0, False), (3, 9, False), (3, 7, True)])
def test_a_camera_is_often_poor_by_its_first_decisions_once_there_are_enough(store, poor, others, often):
    first, *_ = [walk(store, reason=reason) for reason in ["poor_quality"] * poor + ["no_match"] * others]
    store.passages.correct(first.id, enrol(store, "Ada").id, by="test")
    statistics = store.cameras.statistics("door")
    assert (statistics.poor_quality, statistics.often_poor) == (poor, often)
