import cv2

from portico.samples.clips import Walk, write_clip


def test_each_track_gets_a_private_picture(portico, tmp_path):
    clip = write_clip(
        tmp_path / "two walks.mp4", [Walk(3, cut="side", seconds=1.2), Walk(7, seconds=1.2)], 1.5
    )
    records = portico("inspect", clip, "--engine", "sift").records
    assert [record["file"] for record in records] == [f"tracks/two walks-00{n}.png" for n in (1, 2)]
    for record in records:
        file = tmp_path / record["file"]
        assert record["aligned"] >= 15
        assert file.stat().st_mode & 0o077 == 0
        assert cv2.imread(str(file))[-170:, -170:].std() > 20  # the fused face


def test_a_missing_clip_is_named(portico):
    outcome = portico("inspect", "gone.mp4", "--engine", "sift")
    assert (outcome.status, len(outcome.err.splitlines())) == (1, 1)
    assert "gone.mp4" in outcome.err
