"""Lookouts on a real Redis and database, with a real feed, and rounds made by hand."""

import time
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import pytest

from portico.bus import keys
from portico.bus.cameras import ALIGNMENT_STALLED, CAPTURE_GONE, STOPPED
from portico.bus.connection import connect
from portico.bus.health import RECOGNITION_STALLED, note_shedding
from portico.errors import UnavailableError
from portico.settings import Settings
from portico.settings.cameras import Camera
from portico.store.cameras import NOT_RUNNING
from portico.store.values import now
from portico.watching import lookout as lookout_module
from portico.watching.lookout import DATABASE_STALLED, NOT_STARTED, Lookout
from tests.support.bus import frame, open_feed


class Site:
    """Its workers always beat just before a round, but for those in `stalled`."""

    def __init__(self, store, bus, monkeypatch):
        self.store, self.bus, self.stalled = store, bus, set()
        self.passed = self.clock_error = 0  # seconds, on top of the real ones
        uptime = SimpleNamespace(monotonic=time.monotonic, clock_gettime=lambda _: self._uptime())
        monkeypatch.setattr(lookout_module, "time", uptime)
        monkeypatch.setattr("portico.bus.feed.time", SimpleNamespace(monotonic=self._uptime, time=time.time))
        monkeypatch.setattr("portico.bus.flow.STALL_SECONDS", 1e9)
        monkeypatch.setattr("portico.bus.flow._LONGEST_QUIET", 1e9)
        for module in ("bus.health", "watching.lookout"):  # so that a slow host stalls nothing
            monkeypatch.setattr(f"portico.{module}.STALL_SECONDS", 60)
        store.check()
        for module in ("watching.lookout", "store.cameras"):
            monkeypatch.setattr(f"portico.{module}.now", self.now)
        self.feeds, self.lookout = [], self.another_lookout()

    def _uptime(self):
        return time.monotonic() + self.passed

    def now(self):
        return now() + timedelta(seconds=self.passed + self.clock_error)

    def another_lookout(self, **configured):
        return Lookout(self.store, self.bus, {name: Camera(source=url) for name, url in configured.items()})

    @contextmanager
    def camera(self, name="door", **options):
        with open_feed(self.bus, name, lease_seconds=60, **options) as feed:
            feed.report("up")
            self.feeds.append(feed)
            yield feed
            self.feeds.remove(feed)

    def look(self, lookout=None, after=0):
        self.passed += after
        for feed in self.feeds:
            feed._beat()
        for role in ("alignment", "recognition"):
            self.bus.hset(keys.BEATS, role, int(1000 * (time.time() - 100 * (role in self.stalled))))
        (lookout or self.lookout).make_round()
        return [
            (cause.part, cause.reason, cause.cameras) for cause in (lookout or self.lookout).status().problems
        ]

    def outages(self):
        return [(each.reason, each.ended_at is not None) for each in self.store.cameras.outages().items[::-1]]


@pytest.fixture
def site(store, bus, monkeypatch):
    return Site(store, bus, monkeypatch)


@pytest.mark.parametrize(
    ("role", "reason"), [("alignment", ALIGNMENT_STALLED), ("recognition", RECOGNITION_STALLED)]
)
def test_a_stalled_stage_is_one_outage_however_many_look(site, role, reason):
    with site.camera():
        lookouts = [site.lookout, site.another_lookout()]
        assert [site.look(each) for each in lookouts] == [[], []]
        site.stalled.add(role)
        for each in lookouts * 3:
            assert site.look(each, after=1) == [(role, reason, ["door"])]
        assert site.outages() == [(reason, False)]
        site.stalled.clear()
        assert [site.look(each, after=1) for each in lookouts] == [[], []]
        assert site.outages() == [(reason, True)]


def test_a_message_that_a_dead_worker_holds_is_a_stall_though_others_beat(site, bus):
    with site.camera():
        bus.xadd(keys.FACES, {"message": b""}, id=f"{int(time.time() - 100)}000-0")
        assert site.look() == [("recognition", RECOGNITION_STALLED, ["door"])]


def test_only_the_camera_that_is_shed_is_unwatched(site, bus):
    with site.camera(), site.camera("hall"):
        note_shedding(bus, "hall")
        site.look()
        assert site.lookout.status().cameras == {"door": True, "hall": False}


def test_an_outage_between_two_rounds_is_stored_with_its_cause(site):
    with site.camera() as feed:
        site.look()
        feed.report("down", "it hung up")
        site.passed += 4
        feed.report("up")
        assert site.look() == site.look(after=1) == []
        assert site.outages() == [("it hung up", True)]


def test_a_cause_begins_an_outage_of_its_own_only_if_it_lasts(site):
    with site.camera() as feed:
        site.look()
        for reason in ["it hung up", "it refused the connection", *["it refused the password"] * 8]:
            feed.report("down", reason)
            site.look(after=2)
        assert site.outages() == [("it hung up", True), ("it refused the password", False)]


def test_a_first_start_is_no_outage_and_a_stop_is_one_until_the_next(site):
    with site.camera():
        site.stalled.add("recognition")
        site.look()
        site.stalled.clear()
        site.look(after=1)
    assert site.look(after=1) == [("capture", STOPPED, ["door"])]
    site.passed += 3600
    with site.camera():
        site.look(site.another_lookout())
        assert site.outages() == [(STOPPED, True)]


def test_a_stop_during_an_outage_is_the_cause_from_then_on(site):
    with site.camera() as feed:
        feed.report("down", "it hung up")
        site.look()
    site.look(after=1)
    assert site.outages() == [("it hung up", True), (STOPPED, False)]


@pytest.mark.parametrize("seconds", [5, 3600])
def test_the_time_after_everything_was_killed_is_an_outage(site, bus, store, seconds):
    with site.camera():
        site.look()
        last_seen = store.cameras.reports()["door"].seen_at
    bus.flushall()
    site.passed += seconds
    with site.camera():
        assert site.look(site.another_lookout()) == []
        assert site.outages() == [(NOT_RUNNING, True)]
        assert store.cameras.outages().items[0].started_at == last_seen


def test_a_clock_that_jumps_makes_no_outage_and_hides_none(site, store):
    with site.camera() as feed:
        site.look(after=20)
        for site.clock_error in (400 * 86400, 0):
            assert site.look(after=1) == site.look(after=1) == site.outages() == []
        feed.report("down", "it hung up")
        site.look(after=1)
        (outage,) = store.cameras.outages().items
        assert outage.reason == "it hung up" and outage.started_at <= site.now()


def test_an_outage_that_ended_while_the_clock_was_ahead_does_not_cover_the_time_to_come(site, store):
    with site.camera():
        site.look()
    site.look(after=1)
    with site.camera():
        for site.clock_error in (400 * 86400, 0):
            site.look(after=5)
    assert site.outages() == [(STOPPED, True)]
    assert store.cameras.outages(since=site.now()).items == []


def test_the_time_in_which_nothing_could_be_written_is_an_outage(site, store, monkeypatch):
    def full(*_):
        raise UnavailableError("the disk is full")

    with site.camera():
        site.look()
        with monkeypatch.context() as patch:
            patch.setattr(store.cameras, "report", full)
            for _ in range(3):
                with pytest.raises(UnavailableError):
                    site.look(after=4)
        assert [cause.part for cause in site.lookout.status().problems] == ["database"]
        assert site.look(after=1) == []
        assert site.outages() == [(DATABASE_STALLED, True)]


def test_a_camera_that_redis_forgot_is_missed_until_it_is_retired(site, bus, portico):
    with site.camera("hall"):
        with site.camera():
            site.look()
            assert "still being captured" in portico("status", "--retire", "door").err
        bus.flushall()
        assert site.look(after=1) == [("capture", CAPTURE_GONE, ["door"])]
        assert "no camera is named" in portico("status", "--retire", "dor").err
        assert portico("status", "--retire", "door").status == 0
        assert site.look(after=1) == []
        assert site.outages() == [(CAPTURE_GONE, True)]


def test_a_lookout_that_alone_is_cut_off_from_redis_gives_way(site, store, bus):
    with site.camera(), connect(Settings(redis="unix:///no-such-folder/redis")) as nowhere:
        cut_off = site.another_lookout()
        site.look(cut_off)
        cut_off._bus = nowhere
        for each in [cut_off, site.lookout] * 4:
            site.look(each, after=1)
        assert [cause.part for cause in cut_off.status().problems] == ["redis"]
        assert [ended for _, ended in site.outages()] == [True]


def test_a_replay_with_a_redis_of_its_own_leaves_the_live_camera_alone(site, store, start_redis):
    with site.camera(), connect(Settings(redis=start_redis().url)) as other:
        site.look()
        replay = Lookout(store, other, {})
        with open_feed(other, source="file") as feed:
            feed.send(frame(0, source="file"))
            assert site.look(replay, after=1) == []
        assert site.look(replay, after=1) == site.outages() == []


def test_a_file_counts_only_while_it_plays_and_leaves_no_outage(site):
    with site.camera(source="file"):
        assert site.look() == []
    assert site.look(after=1) == [("capture", "no live camera is running", [])]
    assert site.outages() == []


def test_an_old_answer_does_not_stand(site, monkeypatch):
    with site.camera():
        assert site.look() == []
        monkeypatch.setattr(lookout_module.time, "monotonic", lambda: time.monotonic() + 60)
        assert site.lookout.status().cameras == {"door": False}


def test_a_camera_in_the_settings_is_missed_though_it_never_started(site, tmp_path):
    with site.camera():
        lookout = site.another_lookout(yard="rtsp://127.0.0.1/yard", frames=str(tmp_path))
        assert site.look(lookout) == [("capture", NOT_STARTED, ["yard"])]
