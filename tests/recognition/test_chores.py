from portico.recognition.chores import Courier
from tests.support.bus import open_feed

TRIANGLE = ((0.0, 0.0), (1.0, 0.0), (0.0, 1.0))


def test_a_zone_in_the_database_applies_to_a_file_from_its_first_frame(store, bus):
    store.cameras.set_zone("door", TRIANGLE, by="test")
    Courier(store, bus).make_round()
    with open_feed(bus, paced=False, source="file") as feed:
        assert feed.zone == TRIANGLE
