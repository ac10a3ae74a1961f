from pathlib import Path

from tests.support.photos import saved, scene, write


def test_another_photo_is_named_and_a_stranger_is_not(portico, either_engine):
    portico("enroll", write(Path("Ada.png"), 1), write(Path("Bo.png"), 4))
    write(Path("probes/1/known.png"), 1, shot=2)
    write(Path("probes/2/3/stranger.png"), 7)
    outcome = portico("identify", "probes")
    known, stranger = outcome.records
    assert (outcome.status, known["file"], known["person"]) == (0, "probes/1/known.png", "Ada")
    assert (stranger["person"], stranger["reason"], len(stranger["candidates"])) == (None, "no_match", 2)


def test_each_bad_photo_gets_a_record_and_a_line(portico, sift):
    Path("wall.png").write_bytes(saved(scene()))
    outcome = portico("identify", "gone.jpg", "wall.png", write(Path("face.png"), 0))
    assert [record["reason"] for record in outcome.records] == ["unreadable", "no_face", "nobody_enrolled"]
    assert outcome.status == 1
    assert outcome.err.splitlines() == [
        "portico: gone.jpg cannot be read: No such file or directory",
        "portico: wall.png shows no face",
    ]
