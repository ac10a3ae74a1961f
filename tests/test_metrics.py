from portico.metrics import Shedding
from tests.support.bus import rise_of


def test_every_shed_frame_is_counted_and_a_burst_is_logged_once(caplog):
    dropped = rise_of("portico_frames_dropped_total", camera="side", reason="late")
    shedding = Shedding("side", "late", "it is busy")
    for frames in (0, 2, 1, 1):
        shedding.count(frames)
    assert dropped() == 4
    assert caplog.messages == ["side sheds frames (2 so far), so walks may be missed: it is busy"]
