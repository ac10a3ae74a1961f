"""The recognition worker: it takes any track's next message, and stores what is decided."""

import time
from contextlib import suppress
from threading import Event

from msgspec import Struct
from msgspec.structs import replace

from portico.bus import faces
from portico.bus.connection import Bus, connect
from portico.bus.dead_letters import CRASHED, MAX_TRIES, reason_for, set_aside
from portico.bus.evidence import Progress, load_progress
from portico.bus.faces import Delivery
from portico.bus.loop import consume
from portico.bus.membership import Membership, Pulse
from portico.bus.messages import TrackClosed, TrackMessage, TrackUpdate
from portico.enrolment.gallery import LiveGallery
from portico.errors import InputError, SettingsError, UnavailableError
from portico.metrics import STAGE_SECONDS, count_lost
from portico.packing import pack, unpack
from portico.recognition.chores import Courier
from portico.recognition.orphans import CHECK_SECONDS, Orphans
from portico.recognition.recorder import baseline_key, record_name, record_passage, start_counting
from portico.recognition.stage import Findings, RecognitionStage
from portico.relay import relay
from portico.settings import Settings
from portico.store import open_store
from portico.vision.engine import Engine
from portico.watching.lookout import Lookout, looking_out
from portico.worker import patiently, repeating

_OVERLOADED = 0.5  # seconds that a message waited; alignment then holds back
_TURN_SECONDS = 0.02  # between looks at a message that waits for its predecessor
_LAST_SECONDS = 6  # for what alignment sends as it stops at the same time
_GALLERY_SECONDS = 0.5  # the store itself refuses to name somebody who was erased in between
_RETENTION_SECONDS = 60


class _Saved(Struct, frozen=True):
    model: str
    findings: Findings


class RecognitionWorker:
    """The database is written first, where a repeat changes nothing; then the entry is acknowledged."""

    def __init__(self, bus: Bus, gallery: LiveGallery, membership: Membership) -> None:
        self._bus, self._gallery, self._store, self._membership = bus, gallery, gallery.store, membership
        self._keeps_pictures = any(self._store.retention.picture_days(named) for named in (True, False))
        self._refresh_gallery()
        self._held: dict[bytes, Delivery] = {}
        self._pulse = Pulse()
        self._orphans, self._check_orphans_at = Orphans(self._store, bus), 0.0

    def on_beat(self, pulse: Pulse) -> None:
        self._pulse = pulse
        self._refresh_gallery()
        if pulse.faces_waiting:
            for delivery in faces.take_over_faces(self._bus, self._membership.lease):
                self._held.setdefault(delivery.id, delivery)
        if time.monotonic() >= self._check_orphans_at:
            self._orphans.check()
            self._check_orphans_at = time.monotonic() + CHECK_SECONDS

    def step(self, seconds: float) -> bool:
        if self._deal_with_one():
            return True
        for delivery in faces.read_faces(self._bus, _TURN_SECONDS if self._held else seconds):
            self._held[delivery.id] = delivery
        return self._deal_with_one() or bool(self._held)

    def finish(self) -> None:
        """The last worker to go waits a little for alignment, which may be stopping too."""
        last = not self._membership.leave_unless_last()
        deadline = time.monotonic() + _LAST_SECONDS
        while (last or self._held) and time.monotonic() < deadline:
            if self._membership.count("alignment"):
                self.step(_TURN_SECONDS * 5)
            elif not self.step(0):
                self._orphans.check(misses=1)  # with alignment gone, no missing track will turn up again
                if not self.step(0):
                    break

    def _refresh_gallery(self) -> None:
        self._stage = RecognitionStage(self._gallery.refresh(), portraits=self._keeps_pictures)
        self._gallery_fresh_until = time.monotonic() + _GALLERY_SECONDS

    def _deal_with_one(self) -> bool:
        for delivery in sorted(self._held.values(), key=lambda held: [*map(int, held.id.split(b"-"))]):
            if self._deal_with(delivery):
                del self._held[delivery.id]
                return True
        return False

    def _deal_with(self, delivery: Delivery) -> bool:
        """False if its turn has not come. A try that kills the worker stays counted in Redis."""
        reason = CRASHED
        if not delivery.taken_over or faces.count_try(self._bus, delivery.id) <= MAX_TRIES:
            try:
                for _ in range(MAX_TRIES):
                    try:
                        return self._fold(delivery)
                    except (UnavailableError, SettingsError):
                        raise
                    except Exception as error:  # noqa: BLE001 (the boundary: no message stops the stream)
                        reason = reason_for(error)
            finally:
                if delivery.taken_over:
                    faces.count_try(self._bus, delivery.id, -1)
        set_aside(self._bus, "faces", delivery.id, delivery.payload, reason)
        faces.finish(self._bus, delivery.id)
        return True

    def _fold(self, delivery: Delivery) -> bool:
        message: TrackMessage = unpack(delivery.payload, TrackUpdate | TrackClosed)
        progress = load_progress(self._bus, message.track)
        if message.number > progress.next:
            if faces.any_before(self._bus, delivery.id):
                return False
            progress = load_progress(self._bus, message.track)  # its predecessor may just have been finished
        if message.number < progress.next:
            faces.finish(self._bus, delivery.id)
            return True
        if self._must_wait_for_baselines(delivery.id, message):
            return False
        with STAGE_SECONDS.labels("recognition").time():
            after, announce = self._decide(message, self._findings(progress, message))
        overloaded = not delivery.taken_over and self._pulse.age(delivery.id) > _OVERLOADED
        faces.finish(self._bus, delivery.id, after, overloaded=overloaded)
        count_lost("track_messages", message.number - progress.next, "a passage was decided without them")
        if announce:
            with suppress(UnavailableError):  # the courier's next round makes up for it
                relay(self._store, self._bus)
        return True

    def _must_wait_for_baselines(self, entry: bytes, message: TrackMessage) -> bool:
        """A passage reads its camera's at its start, and writes them at its end.

        Those keep the stream's order, so no result depends on which worker is quicker, or was killed.
        """
        writes = isinstance(message, TrackClosed)
        for payload in faces.payloads_before(self._bus, entry) if writes or message.number == 0 else ():
            with suppress(InputError):  # whoever holds it will set it aside
                other: TrackMessage = unpack(payload, TrackUpdate | TrackClosed)
                clashes = isinstance(other, TrackClosed) or (writes and other.number == 0)
                if clashes and other.camera == message.camera:
                    return True
        return False

    def _findings(self, progress: Progress, message: TrackMessage) -> Findings:
        findings = Findings(identified=progress.person_id, settled=progress.settled)
        if progress.evidence:
            findings = replace(findings, settled=False)
            with suppress(InputError):  # like another model's, another version's evidence is of no use
                saved: _Saved = unpack(progress.evidence, _Saved)
                findings = saved.findings if saved.model == self._membership.model else findings
        if not findings.evidence:
            baselines = self._store.baselines.of(baseline_key(message, self._gallery.engine))
            findings = replace(findings, baselines=baselines)
        if message.number > progress.next:  # Redis lost some of it; the database knows of any name
            findings = replace(findings, identified=self._store.passages.identified_as(message.track))
        return findings

    def _decide(self, message: TrackMessage, findings: Findings) -> tuple[Progress, bool]:
        """The passage's new record, and whether somebody is waiting for an event of it."""
        start_counting(message.camera)
        if time.monotonic() > self._gallery_fresh_until:
            self._refresh_gallery()
        outcome = self._stage.process(findings, message)
        findings, decision = outcome.findings, outcome.decision
        if decision and isinstance(message, TrackClosed):
            record_passage(self._store, self._gallery.engine, message, outcome, decision)
            # The evidence ends with the walk. A file's passages can share the courier's next round.
            return Progress(message.track, message.number + 1), message.source == "live"
        if decision and decision.person_id:
            self._orphans.adopt(message.track)
            record_name(self._store, message, decision.person_id)
        saved = pack(_Saved(self._membership.model, findings))
        progress = Progress(message.track, message.number + 1, findings.identified, saved, findings.settled)
        return progress, decision is not None


def recognize(settings: Settings, engine: Engine, stop: Event) -> None:
    # An error gets this far only if it was told to stop while it waited, and it has said for what.
    with connect(settings) as bus, open_store(settings) as store, suppress(UnavailableError):
        patiently(store.check, stop)
        courier, gallery = Courier(store, bus), LiveGallery(store, engine, settings)
        membership = Membership(bus, "recognition", engine, settings.workers.lease_seconds)
        lookout = Lookout(store, bus, settings.cameras)
        with (
            looking_out(lookout),
            repeating(courier.make_round, 1, quiet=True),
            repeating(courier.expire, _RETENTION_SECONDS, quiet=True),
        ):
            consume(patiently(lambda: RecognitionWorker(bus, gallery, membership), stop), membership, stop)
        courier.make_round()
        lookout.make_round()
