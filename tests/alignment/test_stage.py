import pytest
from msgspec.structs import replace

from portico.alignment.stage import AlignmentStage
from portico.bus.messages import End, Frame, FromAlignment, TrackClosed, TrackUpdate
from portico.capture.clips import read_clip
from portico.packing import pack, unpack
from portico.samples.clips import Walk, write_clip
from portico.settings.cameras import Camera


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    walks = [Walk(7, start=0.4), Walk(2, passes="left", start=1.2), Walk(21, cut="side", start=4.5)]
    return write_clip(tmp_path_factory.mktemp("clip") / "walks.mp4", walks)


def outputs(engine, messages):
    stage = AlignmentStage(engine)
    return [output for message in messages for output in stage.process(message)]


def closings(engine, messages):
    return [output for output in outputs(engine, messages) if isinstance(output, TrackClosed)]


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


def test_a_change_of_size_closes_the_tracks(either_engine, clip):
    first = [message for message in read_clip(clip) if isinstance(message, Frame) and message.at < 1.1]
    smaller = replace(first[-1], at=1.2, luma=first[-1].luma[:100, :100], chroma=None)
    assert len(closings(either_engine, [*first, smaller])) == 1


def test_the_camera_says_which_way_is_in(either_engine, clip):
    for approaching in ("in", "out"):
        assert (
            closings(either_engine, read_clip(clip, Camera(approaching=approaching)))[0].direction
            == approaching
        )


def test_detail_is_in_the_sources_pixels_and_changes_nothing_else(either_engine, clip):
    frames = [message for message in read_clip(clip, detail=True) if isinstance(message, Frame | End)]
    doubled = [
        replace(m, reduction=2, watch=replace(m.watch, min_face=80)) if isinstance(m, Frame) else m
        for m in frames
    ]
    plain = [replace(m, watch=replace(m.watch, detail=False)) if isinstance(m, Frame) else m for m in frames]
    detailed, large = closings(either_engine, frames), closings(either_engine, doubled)
    assert large[0].sightings[0].box == pytest.approx(
        [2 * side for side in detailed[0].sightings[0].box], abs=0.2
    )
    assert closings(either_engine, plain) == [replace(closed, sightings=None) for closed in detailed]
