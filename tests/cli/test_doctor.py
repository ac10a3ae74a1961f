import cv2

from portico.samples.clips import FPS, Walk, frames, write_clip
from portico.samples.doorway import HEIGHT, WIDTH
from tests.support.needs import free_port, program
from tests.support.records import enrol, walk
from tests.support.videos import room, write_video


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
    folder = folder_of(tmp_path, (cv2.GaussianBlur(frame, (0, 0), 5) for frame in frames([Walk(0)])))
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


def folder_of(tmp_path, pictures):
    (folder := tmp_path / "door").mkdir()
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{index:03}.bmp"), picture)
    return folder


def test_one_squeezed_walk_gets_the_setting_that_mends_it(portico, neural, tmp_path, monkeypatch):
    folder = folder_of(tmp_path, (cv2.resize(frame, None, fx=0.5, fy=1) for frame in frames([Walk(0)])))
    (advice,) = findings(portico("doctor", folder))["camera door"]["advice"]
    assert 'aspect = "4:3"' in advice
    monkeypatch.setenv("PORTICO_CAMERAS__DOOR__ASPECT", "4:3")
    camera = findings(portico("doctor", folder))["camera door"]
    assert (camera["width"], camera["faces"], camera["advice"]) == (WIDTH, 1, [])


def test_a_dark_room_and_the_sources_own_flaws_are_pointed_out(portico, tmp_path, monkeypatch):
    monkeypatch.setenv("PORTICO_CAMERAS__DOOR__HARDWARE_DECODER", "vaapi")
    clip = write_video(tmp_path / "door.mp4", [room() // 8] * 6, rate=2)
    advice = findings(portico("doctor", clip, "--engine", "sift"))["camera door"]["advice"]
    starts = ["The CPU decodes", "Few frames", "The picture is dark", "No face was seen"]
    assert all(words.startswith(start) for words, start in zip(advice, starts, strict=True))
