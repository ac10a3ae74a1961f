"""The worker with more than it can take. Redis is real; the clock and the cost of a frame are simulated."""

from collections import Counter, defaultdict, deque
from itertools import pairwise

import pytest
from msgspec.structs import replace

from portico import fair_share, metrics
from portico.alignment import camera as camera_module
from portico.alignment import worker as worker_module
from portico.alignment.worker import AlignmentWorker
from portico.bus import keys
from portico.bus import membership as membership_module
from portico.bus.membership import Membership, Pulse
from portico.bus.messages import End, Frame, TrackUpdate
from portico.packing import pack
from tests.support.bus import frame, rise_of
from tests.support.clock import Clock
from tests.support.marks import slow

RATE = 5  # frames a second
WALK = 2 * RATE


def always(seconds):
    return list(range(seconds * RATE))


def now_and_then(seconds):
    """The first frame, and a walk every 20 s."""
    return [0, *(index for index in always(seconds) if index % (20 * RATE) >= 20 * RATE - WALK)]


class Site:
    """One worker, its cameras, and a recognition worker that takes `face_cost` seconds for each frame."""

    def __init__(self, bus, engine, monkeypatch):
        self.bus, self.costs, self.face_cost = bus, {}, 0
        membership = Membership(bus, "alignment", engine, lease=60)
        self.clock = Clock(monkeypatch, fair_share, camera_module, worker_module, membership_module, metrics)
        self.seen, self.tracks = defaultdict(list), defaultdict(lambda: [[]])
        self.lags, self.face_lags, self._faces, self._recognised_at = [], [0], deque(), 0
        monkeypatch.setattr(camera_module, "AlignmentStage", lambda *_: Stage(self))
        monkeypatch.setattr(camera_module, "pack", lambda _: b"")
        self.worker = AlignmentWorker(bus, engine, membership)

    def run(self, cameras, files=(), backlog=0):
        """`cameras`: the indexes of the frames that each shows. A file's frames are all there at once."""
        self.bus.sadd(keys.FEEDS, *cameras)
        self.bus.mset({keys.capturer(camera): 1 for camera in cameras})
        self.worker.on_beat(Pulse())
        due = deque(
            sorted(
                (0 if camera in files else index / RATE, index, camera)
                for camera, indexes in cameras.items()
                for index in indexes
            )
        )
        self.clock.sleep(backlog)
        while True:
            while due and due[0][0] <= self.clock.elapsed:
                at, index, camera = due.popleft()
                message = replace(frame(index, camera), at=index / RATE)
                entry = f"{round((self.clock.start + at) * 1000)}-*"
                self.bus.xadd(
                    keys.frames(camera), {"file" if camera in files else "live": pack(message)}, entry
                )
            self._recognise()
            if not self.worker.step(0):
                if not due:
                    return
                self.clock.sleep(0.02)

    def align(self, message):
        self.seen[message.camera].append(message.index)
        self.tracks[message.camera][-1].append(message.index)
        self.lags.append(self.clock.elapsed - message.at)
        self.clock.sleep(self.costs.get(message.camera, self.costs[None]))
        if message.camera == "file":
            return
        self._recognised_at = max(self._recognised_at, self.clock.now) + self.face_cost
        self._faces.append((self._recognised_at, self._recognised_at - self.clock.now))

    def _recognise(self):
        while self._faces and self._faces[0][0] <= self.clock.now:
            self.face_lags.append(waited := self._faces.popleft()[1])
            self.bus.xdel(keys.FACES, self.bus.xrange(keys.FACES, count=1)[0][0])
            self.bus.set(keys.BEHIND, 1) if waited > 0.5 and self._faces else self.bus.delete(keys.BEHIND)

    def walks(self, camera):
        """How many times it was watched for as long as a walk takes, without a frame missing."""
        runs = Counter(index - place for place, index in enumerate(self.seen[camera]))
        return sum(length // WALK for length in runs.values())


class Stage:
    """Each live frame brings a face of the one open track."""

    def __init__(self, site):
        self.site, self.open_tracks, self.alignments = site, {}, Counter()

    def process(self, message, settled):
        self.open_tracks = {"track": None} if isinstance(message, Frame) else {}
        if isinstance(message, End):
            self.site.tracks[message.camera].append([])
            return []
        self.site.align(message)
        header = {"camera": message.camera, "opening": "", "at": 0, "source": "live"}
        update = TrackUpdate(**header, track="track", number=0, started_at=0, faces=(None,))
        return [] if message.camera == "file" else [update]

    def checkpoint(self):
        return b""


@pytest.fixture
def site(bus, sift, monkeypatch):
    return Site(bus, sift, monkeypatch)


def busy_cameras(count, seconds):
    return {f"busy {number}": always(seconds) for number in range(count)}


@pytest.mark.parametrize("bottleneck", ["alignment", "recognition"])
@pytest.mark.parametrize("count", [3, slow(6), slow(12)])
def test_a_quiet_camera_loses_nothing_and_busy_ones_share_the_rest_in_whole_walks(site, count, bottleneck):
    """There is room for two busy cameras."""
    cost, busy = 1 / (2 * RATE), busy_cameras(count, 80)
    site.costs[None], site.face_cost = (cost, 0) if bottleneck == "alignment" else (cost / 20, cost)
    shed = rise_of("portico_frames_dropped_total", camera="busy 0", reason="late")
    site.run(busy | {"quiet": now_and_then(80)})
    assert set(site.seen["quiet"]) >= set(now_and_then(80)[1:])  # at the first frame, all cameras look alike
    assert len(site.seen["busy 0"]) + shed() == 80 * RATE
    unwatched = [site.bus.hexists(keys.BEATS, keys.shed_by_alignment(name)) for name in ("busy 0", "quiet")]
    assert unwatched == [True, False]
    assert max(site.lags) <= 1.01 and max(site.face_lags[-100:]) < 1.5
    served = [len(site.seen[camera]) for camera in busy]
    assert min(served) > 0.5 * max(served)
    room = (2 * 80 * RATE - len(now_and_then(80))) / WALK
    assert sum(map(site.walks, busy)) > 0.6 * room


@pytest.mark.parametrize("joining_at", [54, 57, 58])
def test_busy_cameras_that_join_take_nothing_from_a_quiet_one(site, joining_at):
    site.costs[None] = 1 / (2 * RATE)
    joining = {f"new {number}": always(62)[joining_at * RATE :] for number in range(8)}
    site.run(busy_cameras(2, 62) | joining | {"quiet": now_and_then(62)})
    assert site.seen["quiet"] == now_and_then(62)


def test_a_camera_a_little_over_its_share_loses_a_little(site):
    site.costs = {None: 0.1, "door": 1.2 / 21 / RATE}
    site.run(busy_cameras(20, 60) | {"door": always(60)})
    assert len(site.seen["door"]) > 0.55 * 60 * RATE


def test_a_camera_whose_frames_cost_more_gets_no_more_time(site):
    site.costs = {None: 0.1, "crowd": 0.4}
    site.run({"crowd": always(60), "door": always(60)[::2], "hall": always(60)[::2]})
    assert site.seen["door"] == site.seen["hall"] == always(60)[::2]
    assert len(site.seen["crowd"]) * 0.4 == pytest.approx(30, abs=3)


def test_just_short_of_overload_nothing_is_shed(site):
    site.costs[None], cameras = 0.97 / (10 * RATE), busy_cameras(10, 20)
    site.run(cameras)
    assert site.seen == cameras


def test_the_backlogs_of_many_cameras_are_caught_up_on_together(site):
    site.costs[None], cameras = 0.6 / (6 * RATE), busy_cameras(6, 30)
    site.run(cameras, backlog=5)
    assert site.seen == cameras


def test_a_file_gets_its_share_and_loses_no_frame_beside_cameras_that_shed(site):
    site.costs[None] = 1 / (2 * RATE)
    site.run(busy_cameras(4, 60) | {"quiet": now_and_then(60), "file": always(15)}, files=["file"])
    assert (site.seen["file"], site.seen["quiet"]) == (always(15), now_and_then(60))
    assert site.clock.elapsed < 62


def test_no_track_goes_on_across_seconds_that_were_shed(site):
    site.costs[None] = 1 / (2 * RATE)
    site.run(busy_cameras(6, 40))
    tracks = [track for camera in site.tracks.values() for track in camera]
    assert len(tracks) > 12
    assert max(after - before for track in tracks for before, after in pairwise(track)) <= 2.5 * RATE


def test_nor_across_a_jump_in_the_capture_hosts_clock_but_a_slow_camera_keeps_its_track(site):
    site.costs[None] = 0.01
    site.run({"door": [0, 2 * RATE, 4 * RATE]})
    site.bus.xadd(
        keys.frames("door"), {"live": pack(replace(frame(99), at=3604))}, f"{site.clock.now:.0f}999"
    )
    site.worker.step(0)
    assert site.tracks["door"] == [[0, 2 * RATE, 4 * RATE], [99]]
