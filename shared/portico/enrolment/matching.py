"""Matching folders and roster rows with each other, and with the people who are already stored."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from portico.enrolment.applicants import Applicant, Offer
from portico.enrolment.photos import MAX_BYTES
from portico.enrolment.provenance import WAS_ERASED
from portico.enrolment.roster import Row
from portico.errors import InputError
from portico.store import Store
from portico.store.paging import MAX_PAGE, every
from portico.store.people import Details, Person
from portico.store.photos import digest_of
from portico.store.values import normalised
from portico.text import read_bytes


def by_name(store: Store, name: str, photos: Sequence[Offer], details: Details, revive: bool) -> Applicant:
    """The person of that name, or a new one."""
    namesakes = store.people.named(name)
    if len(namesakes) > 1 and len(owners := _owners(store, photos, namesakes)) == 1:
        namesakes = owners
    problem = (
        f"{len(namesakes)} people have this name; use --external-id or --roster" if namesakes[1:] else None
    )
    return Applicant(
        name, photos, namesakes[0].id if namesakes else None, details, revive=revive, problem=problem
    )


def by_external_id(
    store: Store, name: str, photos: Sequence[Offer], details: Details, revive: bool
) -> Applicant:
    """The person with that id, or one who was enrolled from the same photo before ids came, or a new one."""
    external_id = details["external_id"] or ""
    applicant = Applicant(name, photos, details=details, revive=revive)
    if person := store.people.by_external_id(external_id):
        return replace(applicant, person_id=person.id)
    if not revive and store.people.was_erased(external_id):
        return replace(applicant, problem=WAS_ERASED)
    owners = _owners(store, photos, [one for one in store.people.named(name) if one.external_id is None])
    return replace(applicant, person_id=owners[0].id) if owners else applicant


def _owners(store: Store, photos: Sequence[Offer], people: list[Person]) -> list[Person]:
    owners: set[str] = set()
    for photo in photos if people else ():
        if isinstance(photo.source, Path):
            with suppress(InputError):  # enrolling it will say why
                owners.update(store.photos.owners(digest_of(read_bytes(photo.source, MAX_BYTES))))
    return [person for person in people if person.id in owners]


class RosterMatcher:
    """A row's photos are those that its photo cell names, or else those named by its id or its name."""

    def __init__(
        self, store: Store, rows: Sequence[Row], folders: Mapping[str, list[Path]], revive: bool
    ) -> None:
        self._store = store
        self._revive = revive
        self._ids = Counter(_key(external_id) for external_id in {row.external_id for row in rows})
        self._names = Counter(_key(row.name) for row in rows)
        self._by_owner: dict[str, list[Path]] = defaultdict(list)
        self._by_file_name: dict[str, list[Path]] = defaultdict(list)
        for owner, photos in folders.items():
            self._by_owner[_key(owner)] += photos
            for photo in photos:
                self._by_file_name[_key(photo.name)].append(photo)
        people = every(lambda cursor: store.people.page(cursor=cursor, limit=MAX_PAGE))
        stored = {person.external_id for person in people if person.external_id}
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for spelling in (stored | folders.keys()) - {row.external_id for row in rows}:
            if spelling.isdigit():
                self._spellings[spelling.lstrip("0")].add(spelling)
        self._stored = stored

    def applicant(self, row: Row) -> Applicant:
        details = row.details | Details(external_id=row.external_id)
        try:
            if row.problem:
                raise InputError(row.problem)
            self._check_zeros(row.external_id)
            photos = [Offer.of(photo) for photo in self._photos(row)]
        except InputError as error:
            return Applicant(row.name, details=details, problem=str(error))
        applicant = by_external_id(self._store, row.name, photos, details, self._revive)
        return replace(applicant, needs_photo=bool(photos), from_folder=True)

    def _check_zeros(self, external_id: str) -> None:
        """Spreadsheets turn 00417 into 417 or 417.0, which would double a person, or revive an erased one."""
        if external_id in self._stored:
            return
        if whole := re.fullmatch(r"(\d+)[.,]0+", external_id):
            raise InputError(
                f"the id {external_id} may be {whole[1]} as a number; format that column as text"
            )
        if not external_id.isdigit():
            return
        longer = (external_id.zfill(width) for width in range(len(external_id) + 1, 13))
        others = self._spellings.get(external_id.lstrip("0")) or filter(self._store.people.was_erased, longer)
        if other := min(others, default=None):
            raise InputError(
                f"the id {external_id} may be {other} but for its zeros; format that column as text"
            )

    def _photos(self, row: Row) -> list[Path]:
        if row.photo:
            return self._named_photos(row.photo)
        external_id, name = _key(row.external_id), _key(row.name)
        owners = [f"{external_id} {name}", f"{name} {external_id}"]
        if self._ids[external_id] == 1:
            owners.append(external_id)
        if self._names[name] == 1:
            owners.append(name)
        photos = [photo for owner in dict.fromkeys(owners) for photo in self._by_owner.get(owner, ())]
        if not photos and (name in self._by_owner or external_id in self._by_owner):
            raise InputError(
                f"several rows fit the same photos; name this row's {row.external_id} {row.name}"
            )
        return photos

    def _named_photos(self, cell: str) -> list[Path]:
        parts = [_key(part) for part in PureWindowsPath(cell).parts]  # it takes both kinds of slash
        files = self._by_file_name.get(parts[-1], []) if parts else []
        if len(files) > 1:
            files = [file for file in files if [_key(part) for part in file.parts[-len(parts) :]] == parts]
        if len(files) > 1:
            raise InputError(f"{len(files)} photos are called {cell}; give the subfolder too")
        if photos := files or self._by_owner.get(_key(cell)):
            return photos
        raise InputError(f"the folder holds no photo called {cell}")


def _key(text: str) -> str:
    """Ada_Lovelace and ada-lovelace are both Ada Lovelace."""
    return normalised(re.sub(r"[_\-()]", " ", text)).casefold()
