"""The gallery in memory, kept in step with the database."""

import logging
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from portico.engines.strangers import empty_gallery
from portico.enrolment.portrait import face_of
from portico.errors import NotFoundError
from portico.packing import pack, unpack
from portico.settings import Settings
from portico.store import Store
from portico.store.gallery import Member
from portico.store.values import now
from portico.vision.describer import Arrays
from portico.vision.engine import Engine
from portico.vision.face import Face
from portico.vision.naming.calibration import Calibration
from portico.vision.naming.gallery import Enrolled, Gallery

log = logging.getLogger(__name__)

_LOADED_AT_ONCE = 10_000  # people; it bounds the memory that loading takes
_REBUILT_AT_ONCE = 100  # photos to a transaction


def stored_face(store: Store, photo_id: str, engine: Engine) -> Face:
    return face_of(store.photos.data(photo_id), store.photos.get(photo_id).landmarks, engine.finder)


class LiveGallery:
    """Holds the people who may be named now. It is empty until the first `refresh`, and not thread-safe."""

    def __init__(self, store: Store, engine: Engine, settings: Settings) -> None:
        self.store = store
        self.engine = engine
        self.model_hash = engine.describer.model_hash
        self.settings = settings
        self._revision: int | None = None
        self._calibration: bytes | None = None
        self._end_dates: dict[str, datetime] = {}
        self._next_end: datetime | None = None

    @cached_property
    def gallery(self) -> Gallery:
        """Made late, so that an enrolment's threads are already at work while the samples are described."""
        return empty_gallery(self.engine, self.settings)

    def refresh(self) -> Gallery:
        """One cheap query if nothing changed. After an error it is safe to call again."""
        self._drop_the_expired()
        if self._revision is None:
            revision = self.store.gallery.revision()
            self._load(None)
        else:
            changes = self.store.gallery.changes(self._revision)
            if (revision := changes.revision) != self._revision:
                self._load(changes.person_ids)
        self._revision = revision
        return self.gallery

    def _load(self, person_ids: list[str] | None) -> None:
        """None is everybody."""
        self._rebuild(self.store.gallery.undescribed(self.model_hash, person_ids))
        members = self.store.gallery.members(person_ids)
        for person_id in person_ids or ():
            self._end_dates.pop(person_id, None)
        self.gallery.remove(*set(person_ids or ()) - {member.person_id for member in members})
        self._end_dates |= {one.person_id: one.active_until for one in members if one.active_until}
        self._next_end = min(self._end_dates.values(), default=None)
        for start in range(0, len(members), _LOADED_AT_ONCE):
            self._put(members[start : start + _LOADED_AT_ONCE])
        if (calibration := self.store.gallery.calibration(self.model_hash)) != self._calibration:
            self.gallery.calibration = unpack(calibration, Calibration) if calibration else None
            self._calibration = calibration

    def _put(self, members: list[Member]) -> None:
        templates: dict[str, list[Arrays]] = defaultdict(list)
        for stored in self.store.gallery.templates(self.model_hash, [member.person_id for member in members]):
            templates[stored.person_id].append(unpack(stored.data, Arrays))
        self.gallery.put(
            {member.person_id: Enrolled(templates[member.person_id], member.threshold) for member in members}
        )

    def _rebuild(self, photo_ids: list[str]) -> None:
        """Describe the photos that were enrolled under another model."""
        if photo_ids:
            log.info("describing %d stored photos with this %s model", len(photo_ids), self.engine.name)
        for start in range(0, len(photo_ids), _REBUILT_AT_ONCE):
            templates = {}
            for photo_id in photo_ids[start : start + _REBUILT_AT_ONCE]:
                with suppress(NotFoundError):  # removed meanwhile
                    face = stored_face(self.store, photo_id, self.engine)
                    templates[photo_id] = pack(self.engine.describer.template(face))
            self.store.gallery.put_templates(self.model_hash, templates)

    def _drop_the_expired(self) -> None:
        if self._next_end is not None and self._next_end <= (time := now()):
            for person_id in [person_id for person_id, end in self._end_dates.items() if end <= time]:
                self.gallery.remove(person_id)
                del self._end_dates[person_id]
            self._next_end = min(self._end_dates.values(), default=None)
