from functools import partial

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from portico.alignment.stage import view_of
from portico.bus.messages import Frame, Tick
from portico.capture.raw import RawFrame
from portico.capture.stage import CaptureStage, watch_of
from portico.packing import pack, unpack
from portico.settings.cameras import Camera
from portico.vision.geometry import Box
from tests.support.videos import coloured, room, video_frame, walk, with_face


def stage_for(source="file", every_frame=False, **settings):
    camera = Camera(**settings)
    return CaptureStage("door", camera, watch_of(camera, every_frame=every_frame), source)


def raw(index, picture, rate=7.5):
    def decode():
        return video_frame(picture).reformat(format="gray" if picture.ndim == 2 else "yuv420p")

    return RawFrame(index, index / rate, 0, decode)


def capture(pictures, rate=7.5, wanted=False, **settings):
    stage = stage_for(**settings)
    messages = (stage.process(raw(index, picture, rate), wanted) for index, picture in enumerate(pictures))
    return [message for message in messages if message]


def frames(messages):
    return [message for message in messages if isinstance(message, Frame)]


def moving(messages):
    """The first frame always counts as changed."""
    return [frame for frame in frames(messages)[1:] if frame.changed]


def noisy(pictures, sigma):
    rng = np.random.default_rng(1)
    return [np.clip(p + rng.normal(0, sigma, p.shape), 0, 255).astype(np.uint8) for p in pictures]


@pytest.mark.parametrize(("rate", "stride"), [(30, 5), (29.97, 5), (25, 4), (15, 2), (60, 9), (5, 1)])
def test_six_or_seven_frames_a_second_are_analysed(rate, stride):
    assert [frame.index for frame in frames(capture(walk(24), rate))] == list(range(0, 24, stride))


def test_every_frame_sends_even_a_still_room():
    assert [frame.index for frame in capture([room()] * 6, 30, every_frame=True)] == list(range(6))


def test_a_frame_that_is_not_analysed_is_not_decoded():
    stage = stage_for()
    stage.process(raw(0, room(), 30))
    assert stage.process(RawFrame(1, 1 / 30, 0, lambda: pytest.fail("decoded"))) is None


def test_a_still_room_gives_ticks_that_thin_out():
    first, *rest = capture([room()] * 150)
    assert isinstance(first, Frame)
    assert all(isinstance(message, Tick) for message in rest)
    gaps = np.diff([message.at for message in rest])
    assert gaps[:5] == pytest.approx(0.5, abs=0.1)
    assert gaps[-5:] == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("sigma", [3, 8, 20])
def test_sensor_noise_is_not_motion(sigma):
    assert [frame.at for frame in moving(capture(noisy([room()] * 100, sigma))) if frame.at > 3] == []


def test_dusk_and_a_step_in_exposure_are_not_motion():
    gains = [*np.linspace(1, 0.5, 100), *[0.8] * 10]
    assert frames(capture([(room() * gain).astype(np.uint8) for gain in gains]))[1:] == []


def test_a_flickering_tone_curve_is_not_motion():
    scene = cv2.normalize(room(), None, 10, 240, cv2.NORM_MINMAX) / 255
    curves = [(0, 1), (12, 0.9), (0, 1.1), (5, 1)] * 5
    pictures = [(black + (250 - black) * scene**gamma).astype(np.uint8) for black, gamma in curves]
    assert frames(capture(pictures))[1:] == []


def test_a_patch_of_sun_that_grows_slowly_is_not_motion():
    patch = np.zeros(room().shape)
    patch[40:160, 20:120] = 1
    assert frames(capture([(room() + patch * step / 10).astype(np.uint8) for step in range(400)]))[1:] == []


def test_a_clock_is_soon_ignored_and_a_walker_is_not():
    def stamped(picture, index):
        text = f"2027-01-02 09:00:{int(index / 7.5):02}"
        return cv2.putText(picture.copy(), text, (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)

    pictures = [room(640, 480)] * 300 + walk(10, 640, 480)
    sent = [frame.index for frame in frames(capture(map(stamped, pictures, range(310))))]
    assert [index for index in sent if index > 50] == list(range(300, 310))


def test_a_dim_half_face_at_the_edge_is_motion_in_every_frame():
    pictures = [room()] * 20 + [with_face(room(), -46, 60 + 4 * step) for step in range(8)]
    sent = moving(capture(noisy([picture * 0.2 for picture in pictures], 3)))
    assert [frame.index for frame in sent] == list(range(20, 28))


def test_the_smallest_face_is_motion_at_1080p():
    pictures = [room(1920, 1080) for _ in range(4)]
    for step, picture in enumerate(pictures[1:]):
        picture[500:553, 900 + 30 * step : 940 + 30 * step] += 40
    assert len(moving(capture(pictures))) == 3


def test_changed_boxes_hold_what_moved_and_little_else():
    (frame,) = moving(capture([room(), with_face(room(), 100)]))
    (box,) = frame.changed
    face = Box(100, 60, 92, 112)
    assert box.shared_area(face) == face.area
    assert box.area < 1.5 * face.area


def test_many_moving_things_give_few_boxes_that_cover_them_all():
    picture, things = room(), [Box(10 + 45 * step, 20 + 30 * step, 20, 30) for step in range(7)]
    for thing in things:
        picture[thing.y : thing.y + 30, thing.x : thing.x + 20] = 250
    (frame,) = moving(capture([room(), picture]))
    assert len(frame.changed) <= 4
    assert all(any(box.shared_area(thing) == thing.area for box in frame.changed) for thing in things)


def test_motion_outside_the_zone_is_ignored():
    right = ((0.7, 0), (1, 0), (1, 1), (0.7, 1))
    sent = moving(capture([room(), with_face(room(), 0), with_face(room(), 200)], zone=right))
    assert [frame.index for frame in sent] == [2]


def test_a_narrow_zone_or_a_far_walker_is_not_taken_for_a_clock():
    strip = ((0, 0.1), (1, 0.1), (1, 0.14), (0, 0.14))
    pacing = [with_face(room(), 100 + 10 * (step % 2), 0) for step in range(20)]
    assert len(moving(capture(pacing, zone=strip))) == 19
    far = [room() for _ in range(20)]
    for step, picture in enumerate(far):
        picture[100:115, 100 + 10 * (step % 2) :][:, :10] = 250
    assert len(moving(capture(far))) == 19


def test_a_newly_drawn_zone_takes_effect_and_travels_with_the_frames():
    stage, right = stage_for(), ((0.7, 0), (1, 0), (1, 1), (0.7, 1))
    stage.process(raw(0, room()))
    stage.watch = replace(stage.watch, zone=right)
    assert stage.process(raw(1, room())).watch.zone == right
    assert stage.process(raw(2, with_face(room(), 0))) is None


def test_a_file_is_refreshed_while_somebody_stands_there():
    pictures = [room()] * 5 + [with_face(room(), 100)] * 75 + [room()] * 40
    refreshed = [frame.at for frame in frames(capture(pictures)) if not frame.changed]
    assert np.diff(refreshed) == pytest.approx(1, abs=0.1)
    assert refreshed[0] < 2 and 9.5 < refreshed[-1] < 80 / 7.5


def test_a_camera_is_refreshed_only_while_that_is_wanted():
    assert len(frames(capture([room()] * 40, source="live", wanted=True))) == 6
    assert len(frames(capture([room()] * 40, source="live"))) == 1


@pytest.mark.parametrize(
    ("size", "shape", "reduction"),
    [((960, 720), (720, 960), 1), ((1440, 1080), (540, 720), 2), ((2561, 1441), (480, 852), 3)],
)
def test_large_pictures_shrink_by_a_whole_factor_to_even_sides(size, shape, reduction):
    picture = room(*size)
    (frame,) = capture([coloured(picture)])
    assert (frame.luma.shape, frame.reduction) == (shape, reduction)
    assert frame.chroma.shape == (2, shape[0] // 2, shape[1] // 2)


def test_only_a_coloured_picture_carries_chroma():
    day, night = capture([coloured(room()), np.dstack([with_face(room(), 9)] * 3)])
    assert day.chroma[0].mean() < 120 < 136 < day.chroma[1].mean()
    assert night.chroma is None


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_turned_mounting_gives_upright_pictures_and_boxes(rotation):
    pictures = [room(), with_face(room(), 20)]
    (turned,) = moving(
        capture([np.rot90(picture, rotation // 90) for picture in pictures], rotation=rotation)
    )
    (upright,) = moving(capture(pictures))
    assert np.array_equal(turned.luma, upright.luma)
    assert turned.changed == upright.changed


@pytest.mark.parametrize("seed", range(8))
def test_what_moved_in_a_large_picture_arrives_pixel_for_pixel(seed):
    random, rotation = np.random.default_rng(seed), 90 * (seed % 4)
    width, height = random.integers(1000, 2600, 2).tolist()
    thing = Box(*random.integers(0, [width - 200, height - 200]).tolist(), 190, 190)
    pictures = [np.full((height, width), 40, np.uint8) for _ in range(2)]
    pictures[1][thing.region] = random.integers(150, 255, (190, 190))
    _, frame = capture([np.rot90(picture, rotation // 90) for picture in pictures], rotation=rotation)
    tile = view_of(unpack(pack(frame), Frame)).cut(thing, 1)
    # Up to a few pixels at the edge are left out, so that the size divides evenly. Turning shifts by those.
    _, best, _, corner = cv2.minMaxLoc(
        cv2.matchTemplate(tile.luma, pictures[1][thing.grown(-10).region], cv2.TM_CCOEFF_NORMED)
    )
    assert best > 0.999
    assert abs(tile.frame_to_tile.inverse()(complex(*corner)) - complex(thing.x + 10, thing.y + 10)) < 8
    assert sum(close_up.luma.size for close_up in frame.close_ups) < 4 * thing.area


def test_a_whole_4k_picture_does_not_travel_raw():
    picture = room(3840, 2160)
    (frame,) = capture([picture])
    assert len(pack(frame)) < picture.size / 4
    view = view_of(frame)
    assert cv2.absdiff(view.cut(view.box, 1).luma, picture).mean() < 2


def test_a_close_up_stays_while_somebody_stands_there_and_goes_when_they_leave():
    empty = room(1920, 1080)
    standing, passing = with_face(empty.copy(), 100, 500), with_face(empty.copy(), 1500, 500)
    sent = frames(capture([empty, *[standing] * 30, empty, passing]))
    face = Box(100, 500, 92, 112)
    shown = [sum(part.box.shared_area(face) for part in view_of(frame).close_ups) for frame in sent]
    assert [frame.index for frame in sent if not frame.changed]
    assert set(shown[:-1]) == {face.area}
    assert shown[-1] == 0


def dark(pictures):
    return noisy([picture // 5 for picture in pictures], 2)


def test_a_dark_walk_brings_the_frames_between_and_a_bright_one_does_not():
    assert not any(frame.interframes for frame in moving(capture(walk(30, 800, 600), 30))[2:])
    for frame in (sent := moving(capture(dark(walk(30)), 30))):
        between = unpack(pack(frame), Frame).interframes
        assert [round(30 * (frame.at - each.at)) for each in between] == [4, 3, 2, 1]
        assert all(tuple(part.box for part in each.close_ups) == frame.changed for each in between)
    assert len(sent) == 5


def test_a_dark_walker_before_a_bright_doorway_brings_them_and_a_lit_one_who_touches_the_floor_does_not():
    def sent(level):
        pictures = [room(800, 600) // 2 + 130 for _ in range(16)]
        for step, picture in enumerate(pictures):
            picture[100:, 300 + 12 * step : 360 + 12 * step] = level
        frames = moving(capture(noisy(pictures, 2), 30))
        return sum(part.box.area for frame in frames for each in frame.interframes for part in each.close_ups)

    walker_in_each = 12 * 60 * 500
    assert sent(level=20) > walker_in_each > 10 * sent(level=90)


def test_a_face_at_the_edge_brings_them_in_any_light_unless_they_would_need_decoding():
    def sent(key_frames):
        def decode(y):
            frame = video_frame(with_face(room(800, 600), -40, y))
            frame.key_frame = key_frames
            return frame

        stage = stage_for()
        messages = (stage.process(RawFrame(n, n / 30, 0, partial(decode, 200 + 4 * n))) for n in range(11))
        return [len(frame.interframes) for frame in moving(list(filter(None, messages)))]

    assert (sent(key_frames=False), sent(key_frames=True)) == ([4, 4], [0, 0])


def test_the_frames_between_of_a_large_fast_camera_stay_within_bounds():
    pictures = [np.roll(room(1920, 1080), 300 * n, axis=1) // 12 for n in range(40)]
    for frame in (sent := moving(capture(pictures, 120))):
        assert 0 < sum(part.luma.size for each in frame.interframes for part in each.close_ups) <= 1920 * 1080
    assert sent


@pytest.mark.parametrize("size", [(2560, 1446), (3840, 2160), (2561, 1441)])
def test_an_overview_holds_the_mean_of_each_square_of_pixels(size):
    picture = np.random.default_rng(0).integers(0, 256, size[::-1], np.uint8)
    (frame,) = capture([picture])
    (rows, columns), side = frame.luma.shape, frame.reduction
    squares = picture[: rows * side, : columns * side].reshape(rows, side, columns, side)
    assert np.array_equal(frame.luma, squares.mean((1, 3)).round())
