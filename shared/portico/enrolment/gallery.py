"""The gallery in memory, kept in step with the database."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

import numpy as np

from portico.engines.strangers import empty_gallery
from portico.enrolment.judging import stored_picture
from portico.errors import NotFoundError
from portico.packing import pack, unpack
from portico.settings import Settings
from portico.store import Store
from portico.store.gallery import Member
from portico.store.values import now
from portico.vision.describer import Arrays
from portico.vision.engine import Engine
from portico.vision.face import Face
from portico.vision.naming.conditions import measure
from portico.vision.naming.gallery import Enrolled, Gallery, Template
from portico.vision.naming.scale import Calibration

log = logging.getLogger(__name__)

_LOADED_AT_ONCE = 10_000  # people; it bounds the memory that loading takes
_REBUILT_AT_ONCE = 100  # photos to a transaction


class LiveGallery:
    """Holds the people who may be named now, or `everybody`. It is empty until the first `refresh`.

    Not thread-safe.
    """

    def __init__(self, store: Store, engine: Engine, settings: Settings, *, everybody: bool = False) -> None:
        self.store = store
        self.engine = engine
        self.model_hash = engine.describer.model_hash
        self.settings = settings
        self._stored = store.everybody if everybody else store.gallery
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

    def templates(self, person_ids: list[str]) -> dict[str, list[Template]]:
        """Of those who have any, as stored."""
        templates: dict[str, list[Template]] = defaultdict(list)
        for one in self._stored.templates(self.model_hash, person_ids):
            conditions = np.frombuffer(one.conditions, np.float16)
            templates[one.person_id].append(Template(unpack(one.data, Arrays), conditions, one.from_passage))
        return templates

    def _load(self, person_ids: list[str] | None) -> None:
        """None is everybody."""
        self._rebuild(person_ids)
        members = self._stored.members(person_ids)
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
        templates = self.templates([member.person_id for member in members])
        self.gallery.put(
            {one.person_id: Enrolled(templates.get(one.person_id, []), one.threshold) for one in members}
        )

    def _rebuild(self, person_ids: list[str] | None) -> None:
        """Derive what is missing of a photo, as after a change of model."""
        if undescribed := self._stored.undescribed(self.model_hash, person_ids):
            log.info("describing %d stored photos with this %s model", len(undescribed), self.engine.name)
        for batch in self._derived(undescribed, lambda face: pack(self.engine.describer.template(face))):
            self._stored.put_templates(self.model_hash, batch)
        if unmeasured := self._stored.unmeasured(person_ids):
            log.info("measuring the light and clarity of %d stored photos, once", len(unmeasured))
        for batch in self._derived(unmeasured, lambda face: measure(face).tobytes()):
            self._stored.put_conditions(batch)

    def _derived(self, photo_ids: list[str], derive: Callable[[Face], bytes]) -> Iterator[dict[str, bytes]]:
        for start in range(0, len(photo_ids), _REBUILT_AT_ONCE):
            batch = {}
            for photo_id in photo_ids[start : start + _REBUILT_AT_ONCE]:
                with suppress(NotFoundError):  # removed meanwhile
                    picture, location = stored_picture(self.store, self.store.photos.get(photo_id))
                    batch[photo_id] = derive(self.engine.finder.face(picture, location))
            yield batch

    def _drop_the_expired(self) -> None:
        if self._next_end is not None and self._next_end <= (time := now()):
            for person_id in [person_id for person_id, end in self._end_dates.items() if end <= time]:
                self.gallery.remove(person_id)
                del self._end_dates[person_id]
            self._next_end = min(self._end_dates.values(), default=None)
