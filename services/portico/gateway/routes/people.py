"""The enrolled people: their records, export and erasure."""

import io
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import AwareDatetime, BaseModel, Field

from portico.errors import NotFoundError
from portico.forgetting import forget
from portico.gateway.access import Caller
from portico.gateway.context import Paging, Strict, TheCaller, TheGateway, TheStore
from portico.gateway.guard import guarded, needs
from portico.store import Store, photos
from portico.store.erasure import Receipt
from portico.store.paging import Page
from portico.store.people import Person
from portico.store.values import clean_name

router = guarded("people", "people")
Revive = Annotated[bool, Query(description="Allow the external id or a photo of somebody who was erased.")]


class PeopleQuery(Paging):
    search: str = Field("", description="Part of a name, or a whole external id.")


class PersonFields(Strict):
    """Only the fields that are sent change."""

    consent: str = ""
    active: bool = True
    active_until: AwareDatetime | None = None
    threshold: float | None = Field(
        None, description="The least score that names them, above the common one."
    )


class Change(PersonFields):
    name: str = ""
    external_id: str | None = None


class Named(PersonFields):
    name: str


class NewPerson(Named):
    external_id: str | None = None


class PhotoSummary(BaseModel):
    id: str
    created_at: datetime
    origin: Literal["upload", "passage"]
    camera: str | None = Field(description="Of a passage's face. Given only with the history scope.")
    passage_id: str | None = Field(description="As `camera`. The passage may have expired since.")


class Zip(Response):
    media_type = "application/zip"


def as_seen_by(caller: Caller, person: Person) -> Person:
    """When somebody last came is part of the history."""
    return person if caller.may("history") else replace(person, last_seen=None)


def _photo_as_seen_by(caller: Caller, photo: photos.Photo) -> PhotoSummary:
    """Where somebody walked is part of the history."""
    walk = photo.origin if caller.may("history") else None
    return PhotoSummary(
        id=photo.id,
        created_at=photo.created_at,
        origin="passage" if photo.origin else "upload",
        camera=walk.camera if walk else None,
        passage_id=walk.passage_id if walk else None,
    )


def photo_of(store: Store, person_id: str, photo_id: str) -> str:
    if store.photos.get(photo_id).person_id != person_id:
        raise NotFoundError("that photo is not this person's")
    return photo_id


@router.get("/people")
def list_people(query: Annotated[PeopleQuery, Query()], store: TheStore, caller: TheCaller) -> Page[Person]:
    """By name. `last_seen` is given only to a token with the history scope."""
    if query.search:
        store.audit.record(caller.actor, "people.searched")
    page = store.people.page(**query.model_dump())
    return Page([as_seen_by(caller, person) for person in page.items], page.next)


@router.post("/people", status_code=201)
def create_person(body: NewPerson, store: TheStore, caller: TheCaller, revive: Revive = False) -> Person:
    """They are recognised once they have a photo."""
    return store.people.create(by=caller.actor, revive=revive, **body.model_dump(exclude_unset=True))


@router.put("/people/by-external-id/{external_id:path}", responses={201: {"model": Person}})
def put_person(
    external_id: str,
    body: Named,
    store: TheStore,
    caller: TheCaller,
    response: Response,
    revive: Revive = False,
) -> Person:
    """Update the person with this external id, or create them. Repeating it changes nothing."""
    details, external_id = body.model_dump(exclude_unset=True), clean_name(external_id, "external id")
    with store.transaction():
        if person := store.people.by_external_id(external_id):
            return as_seen_by(caller, store.people.update(person.id, by=caller.actor, **details))
        response.status_code = 201
        return store.people.create(by=caller.actor, revive=revive, external_id=external_id, **details)


@router.get("/people/{person_id}")
def get_person(person_id: str, store: TheStore, caller: TheCaller) -> Person:
    return as_seen_by(caller, store.people.get(person_id))


@router.patch("/people/{person_id}")
def change_person(
    person_id: str, body: Change, store: TheStore, caller: TheCaller, revive: Revive = False
) -> Person:
    changes = body.model_dump(exclude_unset=True)
    return as_seen_by(caller, store.people.update(person_id, by=caller.actor, revive=revive, **changes))


@router.delete("/people/{person_id}")
def erase_person(person_id: str, gateway: TheGateway, caller: TheCaller) -> Receipt:
    """Erase all that is held on a person. The receipt names what that cannot reach."""
    return forget(gateway.store, gateway.settings, person_id, by=caller.actor)


@router.get("/people/{person_id}/export", response_class=Zip, dependencies=needs("history", "pictures"))
def export_person(person_id: str, store: TheStore, caller: TheCaller) -> Zip:
    """All that is held on a person."""
    archive = io.BytesIO()  # not a file, whose bytes an erasure could not reach
    store.export(person_id, archive, by=caller.actor)
    return Zip(
        archive.getbuffer(), headers={"Content-Disposition": f'attachment; filename="{person_id}.zip"'}
    )


@router.get("/people/{person_id}/photos")
def list_photos(person_id: str, store: TheStore, caller: TheCaller) -> Page[PhotoSummary]:
    theirs = store.photos.of(store.people.get(person_id).id)
    return Page([_photo_as_seen_by(caller, photo) for photo in theirs], None)


@router.delete("/people/{person_id}/photos/{photo_id}", status_code=204)
def remove_photo(person_id: str, photo_id: str, store: TheStore, caller: TheCaller) -> None:
    store.photos.remove(photo_of(store, person_id, photo_id), by=caller.actor)
