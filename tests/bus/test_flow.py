import pytest

from portico.bus import flow as flow_module
from portico.bus.flow import Flow
from tests.support.clock import Clock


@pytest.mark.parametrize(
    ("each_second", "part"),
    [
        (lambda flow, clock: (flow.note_picture(), flow.note_sent(clock.now - 2)), None),
        (lambda flow, clock: None, "camera"),
        (lambda flow, clock: flow.note_picture(), "camera"),  # all are damaged
        (lambda flow, clock: (flow.note_picture(), flow.note_refused()), "redis"),
        (lambda flow, clock: (flow.note_picture(), flow.note_sent(clock.start)), "alignment"),
        (lambda flow, clock: flow.note_overload(), "capture"),
    ],
)
def test_a_stall_is_put_down_to_its_part_and_clears(monkeypatch, each_second, part):
    clock = Clock(monkeypatch, flow_module)
    flow = Flow()
    for _ in range(6):
        clock.sleep(1)
        each_second(flow, clock)
    assert getattr(flow.problem(), "part", None) == part
    clock.sleep(10)
    flow.note_picture()
    flow.note_sent(clock.now)
    assert flow.problem() is None
