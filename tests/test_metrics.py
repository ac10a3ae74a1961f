import pytest

from portico import metrics
from portico.metrics import Shedding
from tests.support.bus import rise_of
from tests.support.clock import Clock


@pytest.mark.parametrize(
    ("seconds", "heavy"),
    [
        ([5, 5, 5, 5], True),
        ([10, 0, 0, 0, 10], True),
        ([0, 0, 10, 10], False),
        ([1, 1, 1, 1], False),
        ([9, 9, 9, *[0] * 8, 9], False),
    ],
)
def test_shedding_is_heavy_only_where_it_is_large_and_lasts(monkeypatch, seconds, heavy):
    clock, shedding = Clock(monkeypatch, metrics), Shedding("side", "late", "it is busy")
    for shed in seconds:
        clock.sleep(1)
        for _ in range(10 - shed):
            shedding.keep()
        shedding.count(shed)
    assert shedding.is_heavy() == heavy


def test_every_shed_frame_is_counted_and_a_burst_is_logged_once(caplog):
    dropped = rise_of("portico_frames_dropped_total", camera="side", reason="late")
    shedding = Shedding("side", "late", "it is busy")
    for frames in (0, 2, 1, 1):
        shedding.count(frames)
    assert dropped() == 4
    assert caplog.messages == ["side sheds frames (2 so far), so walks may be missed: it is busy"]
