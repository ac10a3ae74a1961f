import cv2
import numpy as np
import pytest

from portico import samples
from portico.packing import pack
from portico.samples.clips import FPS, Walk, frames
from portico.vision.parts import part_of
from portico.vision.tracking.tracker import Tracker
from portico.vision.view import View
from tests.support.marks import slow
from tests.support.scenes import line, reports_of, scene, tracks_of, view

EMPTY = [scene()]
POSTER = (21, 400 + 110j, 0.8)


def crossing(person, seconds=3, pillar=None):
    return [scene((person, eyes, 1), pillar=pillar) for eyes in line(60 + 150j, 420 + 150j, seconds)]


def across(track):
    return [seen.location.centre.real for seen in track.observations]


@pytest.mark.parametrize("seed", range(4))
def test_each_walk_is_one_track_with_numbered_reports(either_engine, seed):
    random = np.random.default_rng(seed)
    cuts = [None, "side", "upper", "lower"]
    walks = [Walk(int(random.integers(40)), cut=cuts[(seed + n) % 4], seconds=1.6) for n in range(2)]
    reports = reports_of(either_engine, list(frames(walks))[::2], rate=FPS / 2)
    tracks = {report.track.id for report in reports}
    assert len(tracks) == 2
    for track in tracks:
        own = [report for report in reports if report.track.id == track]
        assert [report.number for report in own] == list(range(len(own)))
        assert [report.closed for report in own] == [False] * (len(own) - 1) + [True]
        assert own[0].faces


@pytest.mark.parametrize("cut", ["side", "upper", "lower"])
def test_a_cut_face_comes_with_the_mask_of_what_was_seen(either_engine, cut):
    reports = reports_of(either_engine, list(frames([Walk(7, cut=cut)]))[::2])
    assert {part_of(face.visible) for report in reports for face in report.faces} == {cut}


def test_people_who_cross_keep_their_tracks(either_engine):
    paths = zip(line(60 + 140j, 420 + 140j, 4), line(420 + 150j, 60 + 150j, 4), strict=True)
    tracks = tracks_of(either_engine, EMPTY + [scene((7, far, 0.9), (2, near, 1.2)) for far, near in paths])
    assert sorted(round((across(track)[-1] - across(track)[0]) / 360) for track in tracks) == [-1, 1]


def test_a_walk_behind_a_pillar_is_one_track(either_engine):
    pillar = (170, 310)
    (track,) = tracks_of(either_engine, [scene(pillar=pillar), *crossing(7, 5, pillar)])
    assert max(np.diff([seen.at for seen in track.observations])) > 1
    assert across(track)[0] < 100 < 380 < across(track)[-1]


@pytest.mark.parametrize(("brightness", "grain"), [(1, 0), (0.3, 0), (0.3, 3)])
@pytest.mark.parametrize("pillar", [None, (190, 290)])
@pytest.mark.parametrize("people", [(7, 2), slow((21, 30)), slow((12, 4))])
def test_a_track_does_not_pass_to_somebody_else(either_engine, people, pillar, brightness, grain):
    first, second = (crossing(person, 4, pillar) for person in people)
    noise = iter(np.random.default_rng(0).normal(0, grain, (31, *first[0].shape[:2], 1)))
    swapped = [scene(pillar=pillar), *first[:15], *second[15:]]
    tracks = tracks_of(
        either_engine, [np.uint8((brightness * frame + next(noise)).clip(0, 255)) for frame in swapped]
    )
    assert sorted({seen.index > 15 for seen in track.observations} for track in tracks) in (
        [{False}, {True}],
        [{True}, {False}],
    )


@pytest.mark.parametrize("brightness", [1, 0.3])
@pytest.mark.parametrize("first", [1, 7, 9, 19])
def test_a_small_face_that_takes_anothers_place_starts_its_own_track(neural, first, brightness):
    walk = [scene((first + (step >= 6), complex(200 + 5 * step, 200), 0.8)) for step in range(12)]
    assert len(tracks_of(neural, [np.uint8(brightness * frame) for frame in [scene(), *walk]])) == 2


def test_a_poster_makes_no_track_however_often_it_is_hidden(either_engine):
    passes = [scene(POSTER, pillar=(int(x), int(x) + 70)) for x in [*line(200, 470, 2), *line(470, 200, 3)]]
    assert tracks_of(either_engine, [scene(POSTER), *passes, *passes]) == []


def test_a_walker_before_a_poster_is_the_only_track(either_engine):
    passing = [scene(POSTER, (7, eyes, 1.1)) for eyes in line(60 + 130j, 560 + 130j, 4)]
    (track,) = tracks_of(either_engine, [scene(POSTER), *passing, *[scene(POSTER)] * 12])
    assert across(track)[0] < 100


def test_a_wall_of_portraits_does_not_blind_the_camera(either_engine):
    wall = scene()
    for place in range(36):
        top, left = 60 * (place // 9), 53 * (place % 9)
        wall[top : top + 60, left : left + 50] = cv2.resize(samples.photos()[place, 0], (50, 60))[..., None]
    walk = [scene((38, eyes, 1), behind=wall) for eyes in line(60 + 290j, 300 + 290j, 2)]
    (track,) = tracks_of(either_engine, [wall, *walk], min_face=30)
    assert track.last.location.centre.imag > 280


def test_a_newly_hung_poster_is_one_track_that_ends(either_engine):
    tracker, hung = Tracker(either_engine), scene(POSTER)
    reports = tracker.update(View.of(scene(), 0, 0))
    for index, at in enumerate([*range(1, 200, 2), *range(1300, 1310)], 1):
        reports += tracker.update(View.of(hung, index, at))
    assert sum(report.closed for report in reports) == 1
    assert tracker.finish() == []


def test_a_screen_makes_one_track_for_each_portrait_however_often_it_returns(either_engine):
    slides = [scene(POSTER), scene(), scene((2, *POSTER[1:])), scene()] * 3
    shown = [slide for slide in slides for _ in range(8)]
    assert [track.first.index for track in tracks_of(either_engine, EMPTY + shown, rate=2)] == [1, 17]


def test_a_screens_portrait_is_remembered_while_the_camera_goes_unwatched(either_engine):
    tracker, reports = Tracker(either_engine), []
    for index, frame in enumerate([*[scene()] * 8, *[scene(POSTER)] * 8] * 3):
        reports += tracker.update(View.of(frame, index, index / 2))
        reports += tracker.finish() if index % 16 == 14 else []
    assert sum(report.closed for report in reports) == 1


@pytest.mark.parametrize("later", [2, 21, 30])
def test_a_face_in_the_first_frame_hides_nobody_who_stands_there_later(either_engine, later):
    first, second = (scene((person, 240 + 150j, 1.2)) for person in (7, later))
    (track,) = tracks_of(either_engine, [first] * 4 + EMPTY * 4 + [second] * 8)
    assert track.first.index >= 8


@pytest.mark.parametrize("rate", [1, 2, 3, 15])
def test_one_walker_after_another_gives_two_tracks_at_any_frame_rate(either_engine, rate):
    def walk(person):
        steps = np.arange(0, 1, 1 / (2 * rate))
        return [scene((person, 200 + 60 * step + 150j, 1 / (1.1 - 0.4 * step))) for step in steps]

    tracks = tracks_of(either_engine, EMPTY + walk(7) + walk(2), rate=rate)
    assert sorted(track.first.index > 2 * rate for track in tracks) == [False, True]
    assert all(len({seen.index > 2 * rate for seen in track.observations}) == 1 for track in tracks)


def test_one_frame_of_a_near_face_is_a_track_only_on_a_slow_camera(either_engine):
    glimpse = EMPTY * 9 + [scene((7, 240 + 150j, 1.3))] + EMPTY * 3
    assert len(tracks_of(either_engine, glimpse, rate=1)) == 1
    assert tracks_of(either_engine, glimpse, every_frame=True) == []


@pytest.mark.parametrize("size", [(960, 720), (320, 240), (640, 400)])
def test_a_walk_goes_on_when_the_resolution_changes(either_engine, size):
    walk = crossing(7)
    (track,) = tracks_of(either_engine, EMPTY + walk[:11] + [cv2.resize(frame, size) for frame in walk[11:]])
    assert (track.first.index < 4, track.last.index, track.heading) == (True, len(walk), "unknown")


@pytest.mark.parametrize("seed", range(4))
def test_whatever_comes_each_track_closes_once_and_no_face_is_in_two(either_engine, seed):
    random, shown = np.random.default_rng(seed), []
    for _ in range(6):
        people = random.choice(40, random.integers(3), replace=False).tolist()
        paths = random.uniform(0, [480, 300], (len(people), 2, 2)) @ [1, 1j]
        for step in range(random.integers(1, 9)):
            places = paths[:, 0] + (paths[:, 1] - paths[:, 0]) * step / 20
            shown.append(scene(*((person, eyes, 1.1) for person, eyes in zip(people, places, strict=True))))
    reports = reports_of(either_engine, EMPTY + shown, rate=random.choice([2, 5, 10]))
    tracks = [report.track for report in reports if report.closed]
    assert tracks
    assert sorted(track.id for track in tracks) == sorted({report.track.id for report in reports})
    assert all(np.all(np.diff([seen.index for seen in track.observations]) > 0) for track in tracks)
    faces = [(seen.index, seen.location.centre) for track in tracks for seen in track.observations]
    assert len(set(faces)) == len(faces)


def test_passing_glimpses_do_not_keep_a_lost_track_open(either_engine):
    glimpses = [scene((2, 300 + 150j, 1))] * 2 + EMPTY * 2 + [scene((21, 120 + 150j, 1))] * 2 + EMPTY * 2
    tracker, reports = Tracker(either_engine), []
    for index, frame in enumerate(EMPTY + crossing(7, 2)[:8] + glimpses * 4):
        reports += tracker.update(view(frame, index))
    assert any(report.closed and report.track.first.index < 8 for report in reports)


def test_somebody_there_from_the_first_frame_counts_once_they_sway(either_engine):
    swaying = [scene((7, 240 + 150j + 14 * np.sin(turn), 1.2)) for turn in line(0, 3, 2)]
    assert len(tracks_of(either_engine, swaying)) == 1


@pytest.mark.slow
def test_ten_minutes_at_the_door_are_one_track_in_bounded_memory(either_engine):
    standing, hidden = scene((7, 240 + 150j, 1.2)), scene(pillar=(150, 330))
    tracker = Tracker(either_engine)
    reports, sizes = tracker.update(View.of(scene(), 0, 0)), []
    for second in range(1, 600):
        reports += tracker.update(View.of(hidden if second == 500 else standing, second, second))
        sizes.append(len(pack(tracker.state)))
    reports += tracker.finish()
    assert len({report.track.id for report in reports}) == 1
    assert reports[-1].track.last.at == 599
    # Ten at doubling pauses, and the last. Rounding decides if hiding and ending each add a better face.
    assert 2 < len(reports) <= 13
    assert max(sizes[300:]) < 1.3 * max(sizes[:60])


@pytest.mark.parametrize(
    ("sizes", "heading"), [((0.7, 1.3), "approaching"), ((1.3, 0.7), "leaving"), ((1, 1), "unknown")]
)
def test_heading_follows_the_size_of_the_face(either_engine, sizes, heading):
    steps = zip(line(200 + 150j, 280 + 150j, 2), line(*sizes, 2), strict=True)
    (track,) = tracks_of(either_engine, EMPTY + [scene((7, eyes, size)) for eyes, size in steps])
    assert track.heading == heading


def test_only_faces_in_the_zone_and_wide_enough_count(either_engine):
    walk = EMPTY + crossing(7, 2)
    assert len(tracks_of(either_engine, walk, zone=((0, 0), (1, 0), (1, 0.6), (0, 0.6)), min_face=60)) == 1
    assert tracks_of(either_engine, walk, zone=((0, 0.7), (1, 0.7), (1, 1), (0, 1))) == []
    assert tracks_of(either_engine, walk, min_face=110) == []


def test_a_settled_track_is_followed_but_sends_no_more_faces(either_engine):
    tracker, settled, reports = Tracker(either_engine), set(), []
    for index, frame in enumerate(EMPTY + crossing(7)):
        reports += tracker.update(view(frame, index), settled)
        settled |= {report.track.id for report in reports}
    first, last = reports + tracker.finish(settled)
    assert (first.number, last.number, last.closed, last.track.last.index) == (0, 1, True, index)
