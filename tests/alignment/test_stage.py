import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from portico.alignment.stage import AlignmentStage
from portico.bus.messages import End, Frame, FromAlignment, TrackClosed, TrackUpdate
from portico.capture.clips import read_clip
from portico.packing import pack, unpack
from portico.samples.clips import Walk, write_clip
from portico.settings.cameras import Camera
from portico.vision.face import as_grey
from tests.support.replays import captured, closings
from tests.support.scenes import RATE, line, scene


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    walks = [Walk(7, start=0.4), Walk(2, passes="left", start=1.2), Walk(21, cut="side", start=4.5)]
    return write_clip(tmp_path_factory.mktemp("clip") / "walks.mp4", walks)


def outputs(engine, messages):
    stage = AlignmentStage(engine)
    return [output for message in messages for output in stage.process(message)]


def test_a_successor_carries_on_from_any_checkpoint(either_engine, clip):
    messages = list(read_clip(clip, detail=True))
    stage, interrupted = AlignmentStage(either_engine), []
    for message in messages:
        interrupted += stage.process(message)
        stage = AlignmentStage(either_engine, stage.checkpoint())
    assert sum(isinstance(output, TrackClosed) for output in interrupted) == 3
    assert pack(interrupted) == pack(outputs(either_engine, messages))
    assert pack(unpack(pack(interrupted), list[FromAlignment])) == pack(interrupted)


def test_faces_go_out_while_the_person_still_walks(either_engine, clip):
    sent = outputs(either_engine, read_clip(clip))
    for closed in (output for output in sent if isinstance(output, TrackClosed)):
        first = next(
            output for output in sent if isinstance(output, TrackUpdate) and output.track == closed.track
        )
        assert first.at < closed.started_at + 1 < closed.ended_at
    assert isinstance(sent[-1], End)


def test_running_a_file_again_makes_new_ids(either_engine, clip):
    assert len({closed.track for _ in range(2) for closed in closings(either_engine, read_clip(clip))}) == 6


def test_a_new_opening_closes_the_tracks_of_the_last(either_engine, clip):
    first = [message for message in read_clip(clip) if message.at < 1.1]
    (closed,) = closings(either_engine, [*first, replace(first[0], opening="another")])
    assert closed.opening == first[0].opening


@pytest.mark.parametrize(("source", "scale", "passages"), [("live", 1, 1), ("live", 1.5, 1), ("file", 1, 2)])
def test_a_camera_that_reconnects_still_knows_the_portrait_on_its_wall_screen(
    either_engine, source, scale, passages
):
    slides = [*[scene()] * 4, *[scene((4, 330 + 130j, 1))] * 8, *[scene()] * 8]
    messages = []
    for start, zoom in ((0, 1), (100, scale)):
        pictures = (cv2.resize(as_grey(slide), None, fx=zoom, fy=zoom) for slide in slides)
        messages += [replace(each, source=source) for each in captured(enumerate(pictures, start), rate=2)]
    assert len(closings(either_engine, messages)) == passages


def test_the_camera_says_which_way_is_in(either_engine, clip):
    for approaching in ("in", "out"):
        assert (
            closings(either_engine, read_clip(clip, Camera(approaching=approaching)))[0].direction
            == approaching
        )


def test_detail_changes_nothing_else(either_engine, clip):
    frames = [message for message in read_clip(clip, detail=True) if isinstance(message, Frame | End)]
    plain = [replace(m, watch=replace(m.watch, detail=False)) if isinstance(m, Frame) else m for m in frames]
    detailed = closings(either_engine, frames)
    assert closings(either_engine, plain) == [replace(closed, sightings=None) for closed in detailed]


def laid_in(pictures, size, corner):
    """What capture sends of pictures that lie pixel for pixel in a larger one."""

    def on_canvas(picture):
        canvas = np.full(size[::-1], 120, np.uint8)
        canvas[corner[1] :, corner[0] :][: picture.shape[0], : picture.shape[1]] = as_grey(picture)
        return canvas

    return captured(enumerate(map(on_canvas, pictures)), RATE)


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160)])
def test_a_small_face_on_a_large_picture_is_followed_and_cut_from_the_sources_pixels(either_engine, size):
    """The walker stops for a while, when nothing moves that would call for a close-up."""
    walk = [scene((7, eyes, 0.7)) for eyes in line(100 + 120j, 380 + 120j, 2.4)]
    pictures = [scene(), *walk[:12], *walk[12:13] * 36, *walk[13:]]
    small, large = (
        outputs(either_engine, laid_in(pictures, *where))
        for where in [((480, 360), (0, 0)), (size, (900, 600))]
    )
    (near,), (far,) = ([m for m in sent if isinstance(m, TrackClosed)] for sent in (small, large))
    assert far.face_width == pytest.approx(near.face_width, rel=0.08)
    assert far.sightings[-1].box == pytest.approx(np.add(near.sightings[-1].box, (900, 600, 0, 0)), abs=4)

    def fine_detail(sent):
        faces = [face for message in sent if isinstance(message, TrackUpdate) for face in message.faces]
        return np.mean([np.abs(np.diff(face.image[40:100, 30:80].astype(int))).mean() for face in faces])

    assert fine_detail(large) > 0.9 * fine_detail(small)
