"""Each camera's running sums of how other people score against each person."""

from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, select

from portico.store.database import Database
from portico.store.tables import baselines, people
from portico.store.values import now
from portico.vision.naming.baselines import Baseline, Lesson, taught

LIVE = ""
_MOST = 500  # people, the latest updated; each open passage carries a copy in Redis
_SUMS = select(baselines.c.person_id, *(baselines.c[field] for field in Baseline.__match_args__))


@dataclass(frozen=True, slots=True)
class BaselineKey:
    """A camera, as one model sees it."""

    model_hash: str
    camera: str
    recording: str = LIVE  # a recording reads the camera's baselines, and writes to copies of its own

    def rows(self) -> ColumnElement[bool]:
        same_camera = (baselines.c.model_hash == self.model_hash) & (baselines.c.camera == self.camera)
        return same_camera & baselines.c.recording.in_([LIVE, self.recording])


class CameraBaselines:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, key: BaselineKey) -> dict[str, Baseline]:
        return self._read(key.rows())

    def teach(self, key: BaselineKey, lesson: Lesson) -> None:
        """Somebody who was erased meanwhile is passed over."""
        with self._database.writing() as connection:
            enrolled = set(connection.scalars(select(people.c.id).where(people.c.id.in_(lesson))))
            before = self._read(key.rows() & baselines.c.person_id.in_(enrolled))
            after = taught(before, {who: seen for who, seen in lesson.items() if who in enrolled})
            if not after:
                return
            own = key.rows() & (baselines.c.recording == key.recording)
            connection.execute(baselines.delete().where(own, baselines.c.person_id.in_(after)))
            connection.execute(
                baselines.insert().values(**asdict(key), updated_at=now()),
                [{"person_id": person_id, **asdict(sums)} for person_id, sums in after.items()],
            )

    def _read(self, condition: ColumnElement[bool]) -> dict[str, Baseline]:
        order = baselines.c.recording.desc(), baselines.c.updated_at.desc(), baselines.c.person_id
        with self._database.reading() as connection:
            rows = connection.execute(_SUMS.where(condition).order_by(*order).limit(_MOST)).all()
        return {person_id: Baseline(*sums) for person_id, *sums in reversed(rows)}
