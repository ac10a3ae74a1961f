import base64
import time
from threading import Event

from portico.bus import keys
from portico.bus.cameras import Preview, PreviewTrack, publish_preview
from portico.bus.feed import Feed
from portico.vision.tracking.watch import Watch
from tests.support.records import enrol, walk
from tests.support.waiting import until

TRIANGLE = [[0, 0], [1, 0], [0.5, 1]]


def test_a_camera_is_listed_as_its_capture_worker_reports_it(bus, start_gateway):
    gateway = start_gateway(cameras={"yard": {"source": "rtsp://admin:hunter2@127.0.0.1/yard"}})
    walk(gateway.store, camera="clip")
    watch = Watch(min_face=55)
    with Feed(
        bus, "door", source="live", paced=True, watch=watch, workers=gateway.settings.workers, stop=Event()
    ) as feed:
        feed.report("up", width=640, height=480, fps=15)
        until(lambda: '"up"' in gateway.client.get("cameras").text)
        reply = gateway.client.get("cameras")
    assert [(camera["name"], camera["state"], camera["width"]) for camera in reply.json()["items"]] == [
        ("clip", "unknown", None),
        ("door", "up", 640),
        ("yard", "unknown", None),
    ]
    assert "hunter2" not in reply.text


def test_a_drawn_zone_stands_in_for_the_settings_until_it_is_deleted(start_gateway):
    gateway = start_gateway(cameras={"door": {"source": "door.mp4", "zone": TRIANGLE}})
    address, default = "cameras/door/zone", {"points": TRIANGLE, "origin": "settings"}
    assert gateway.client.get(address).json() == default
    assert gateway.client.put(address, json={"points": []}).json() == {"points": [], "origin": "drawn"}
    assert gateway.client.put(address, json={"points": TRIANGLE[:2]}).status_code == 400
    assert gateway.client.put("cameras/dor/zone", json={"points": TRIANGLE}).status_code == 404
    assert gateway.client.delete(address).json() == default


def test_statistics_count_the_unnamed_and_the_poor(gateway):
    walk(gateway.store, enrol(gateway.store, "Ada"), face_width=90)
    walk(gateway.store, face_width=50, reason="poor_quality")
    expected = {"passages": 2, "unnamed": 1, "face_widths": [50, 90], "poor_quality": 1, "often_poor": False}
    assert gateway.client.get("cameras/door/statistics").json() == expected


def test_a_preview_is_asked_for_by_looking_and_names_people_only_with_the_events_scope(bus, start_gateway):
    gateway = start_gateway()
    assert gateway.client.get("cameras/door/preview").status_code == 204
    assert bus.exists(keys.watched("door"))
    track = PreviewTrack("track", (0.1, 0.2, 0.3, 0.4), enrol(gateway.store, "Ada").id)
    for scopes, name in ((["pictures"], None), (["pictures", "events"], "Ada")):
        client = gateway.client_with(*scopes)
        publish_preview(bus, "door", Preview(time.time(), b"jpeg", (track,)))
        preview = client.get("cameras/door/preview").json()
        assert base64.b64decode(preview["jpeg"]) == b"jpeg"
        assert preview["tracks"] == [{"id": "track", "box": list(track.box), "person": name}]
