import cv2
import pytest

from portico.bus.messages import Sighting, TrackClosed
from portico.cli.survey import Survey, face_advice, picture_advice
from portico.samples.clips import FPS, Walk, frames, write_clip
from portico.samples.doorway import HEIGHT, WIDTH
from tests.support.needs import free_port, program
from tests.support.records import enrol, walk


def findings(outcome):
    return {record["check"]: record for record in outcome.records}


def test_a_sound_set_up_passes_and_its_faces_are_measured(portico, redis_server, tmp_path):
    clip = write_clip(tmp_path / "door.mp4", [Walk(0), Walk(1)])
    outcome = portico("doctor", clip, "--engine", "sift")
    found = findings(outcome)
    assert outcome.status == 0
    assert (found["redis"]["status"], found["models"]["status"]) == ("ok", "ok")
    assert "portico enroll" in found["database"]["advice"][0]
    camera = found["camera door"]
    assert (camera["width"], camera["height"], camera["fps"], camera["faces"]) == (WIDTH, HEIGHT, FPS, 2)
    assert 70 < camera["face_width"] < 130
    assert camera["poor_faces"] == 0


def test_faces_out_of_focus_are_pointed_out(portico, neural, tmp_path):
    (folder := tmp_path / "door").mkdir()
    for index, frame in enumerate(frames([Walk(0)])):
        cv2.imwrite(str(folder / f"{index:03}.bmp"), cv2.GaussianBlur(frame, (0, 0), 5))
    camera = findings(portico("doctor", folder))["camera door"]
    assert camera["poor_faces"] == camera["faces"] > 0
    assert any("blurred" in advice for advice in camera["advice"])


def test_a_camera_whose_stored_passages_are_often_poor_is_pointed_out(portico, store):
    enrol(store, "Ada")
    for reason in ["poor_quality"] * 4 + ["no_match"] * 6:
        walk(store, reason=reason), walk(store, camera="hall")
    (advice,) = findings(portico("doctor"))["database"]["advice"]
    assert "Camera door" in advice and "4 of its latest 10" in advice


def test_each_failure_is_named_and_the_other_checks_go_on(portico, mjpeg_camera, monkeypatch):
    monkeypatch.setenv("PORTICO_REDIS", f"redis://:hunter2@127.0.0.1:{free_port()}")
    monkeypatch.setenv("PORTICO_DATABASE", f"postgresql://u:hunter2@127.0.0.1:{free_port()}/portico")
    monkeypatch.setenv(
        "PORTICO_CAMERAS__DOOR__SOURCE", mjpeg_camera(password="other").url.replace("other", "hunter2")
    )
    monkeypatch.setenv("PORTICO_CAMERAS__HALL__SOURCE", mjpeg_camera(list(frames([]))).url)
    outcome = portico("doctor", "--seconds", "1")
    found = findings(outcome)
    assert outcome.status == 1 and "hunter2" not in outcome.out + outcome.err
    assert [name for name in found if found[name]["status"] == "failed"] == [
        "redis",
        "database",
        "models",
        "camera door",
    ]
    assert "user name or password" in found["camera door"]["detail"]
    assert (found["camera hall"]["width"], found["camera hall"]["faces"]) == (WIDTH, None)


def test_a_redis_that_keeps_or_evicts_frames_is_pointed_out(portico, redis_server):
    redis_server.client.config_set("save", "3600 100")
    redis_server.client.config_set("maxmemory-policy", "allkeys-lru")
    disk, eviction = findings(portico("doctor"))["redis"]["advice"]
    assert "writes to disk" in disk and "evict" in eviction


def test_with_no_redis_named_a_server_must_be_installed(portico, monkeypatch):
    program("redis-server")
    assert findings(portico("doctor"))["redis"]["status"] == "ok"
    monkeypatch.setenv("PATH", "")
    assert "no redis-server" in findings(portico("doctor"))["redis"]["detail"]


def advice(fps=15, brightness=100, width=100, seconds=2, left=100, people=1, clarity=0.9):
    track = TrackClosed(
        camera="door",
        opening="",
        at=0,
        source="file",
        track="",
        number=0,
        faces=(),
        started_at=0,
        ended_at=seconds,
        direction="in",
        face_width=width,
        sightings=(Sighting(0, (left, 100, width, width), None),),
    )
    seen = Survey(640, 480, fps, brightness, [track] * people, [clarity] * people)
    return [*picture_advice(seen), *face_advice(seen, min_face=40)]


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ({"fps": 3}, "Few frames"),
        ({"clarity": 0.5}, "grainy or blurred"),
        ({"people": 0}, "No face"),
        ({"width": 30}, "min_face"),
        ({"width": 50}, "closer"),
        ({"seconds": 0.3}, "briefly"),
        ({"left": -50}, "edge"),
    ],
)
def test_each_flaw_of_placing_gets_its_advice(flaw, words):
    assert advice() == []
    assert words in advice(**flaw)[0]


def test_darkness_is_mentioned_only_where_no_face_was_seen():
    assert advice(brightness=20) == []
    assert "dark" in advice(brightness=20, people=0)[1]
