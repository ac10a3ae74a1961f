"""Enrolling, identifying and looking over photos: the routes that need the models."""

from dataclasses import replace
from typing import Annotated

from fastapi import File, Form, UploadFile
from pydantic import BaseModel, Field

from portico.enrolment.applicants import Applicant, Enrolment, Offer
from portico.enrolment.enroller import Enroller
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.identification import Identification, identify_photo
from portico.enrolment.judging import JudgedPhoto, judge_stored
from portico.enrolment.passages import passage_photo
from portico.enrolment.provenance import WAS_ERASED
from portico.enrolment.review import Weakness, weak_photos
from portico.errors import InputError
from portico.gateway.context import Strict, TheCaller, TheGateway
from portico.gateway.guard import guarded, require
from portico.gateway.routes.people import Revive, as_seen_by
from portico.store.paging import Page
from portico.store.people import Details
from portico.store.tombstones import ErasedError

router = guarded("faces", "people")


class Application(Strict):
    photos: list[UploadFile] = Field(default_factory=list)
    passage_id: str | None = Field(
        None,
        description="Use its face, and make it their passage. Needs the history and pictures scopes too.",
    )
    confirm: list[int] = Field(
        default_factory=list,
        description="Take this one whomever it is like or unlike: its place among `photos`, from 0. "
        "A passage's face comes after them.",
    )
    person_id: str | None = Field(None, description="Who gets the photos.")
    name: str | None = Field(None, description="Instead of `person_id`: the name of a new person.")
    external_id: str | None = None
    consent: str | None = None


class WeakPhoto(BaseModel):
    id: str
    weakness: Weakness


@router.post("/enrolments")
def enrol(
    form: Annotated[Application, Form(media_type="multipart/form-data")],
    gateway: TheGateway,
    caller: TheCaller,
    revive: Revive = False,
) -> Enrolment:
    """Each photo gets its own result, in order. A new person is made only if one of them is usable."""
    if bool(form.person_id) == bool(form.name):
        raise InputError("give either person_id, or the name of a new person")
    faces = []
    if form.passage_id:
        require(caller, ["history", "pictures"], "to enrol from a passage")
        faces.append(passage_photo(gateway.store, form.passage_id))
    if not (count := len(form.photos) + len(faces)):
        raise InputError("give photos or a passage_id")
    if not all(0 <= place < count for place in form.confirm):
        raise InputError(f"confirm must be the place of a photo, from 0 to {count - 1}")
    details = Details()
    if form.external_id:
        details["external_id"] = form.external_id
        if not revive:
            gateway.store.people.refuse_if_erased(form.external_id)
    if form.consent:
        details["consent"] = form.consent
    person_id = gateway.store.people.get(form.person_id).id if form.person_id else None

    def read_and_enrol(live: LiveGallery) -> Enrolment:  # so only one request's files are in memory
        uploads = [Offer(photo.filename or "photo", photo.file.read()) for photo in form.photos]
        offers = [replace(one, confirmed=place in form.confirm) for place, one in enumerate(uploads + faces)]
        applicant = Applicant(form.name or None, offers, person_id, details, revive=revive)
        return Enroller(live, caller.actor).enrol(applicant)

    enrolment = gateway.faces.look_at_upload(read_and_enrol, everybody=True)
    if enrolment.reason == WAS_ERASED:
        raise ErasedError("one of the photos is of somebody who was erased")
    return replace(enrolment, person=enrolment.person and as_seen_by(caller, enrolment.person))


@router.get("/people/{person_id}/weak-photos")
def list_weak_photos(person_id: str, gateway: TheGateway) -> Page[WeakPhoto]:
    """Those of their stored photos that are likely to cause wrong or missing names."""
    store = gateway.store
    judged: dict[str, JudgedPhoto] = {}
    for photo in store.photos.of(store.people.get(person_id).id):
        with gateway.faces.gallery(everybody=True) as live:  # other requests get a turn between photos
            judged |= judge_stored(store, [photo], live.engine)
    with gateway.faces.gallery(everybody=True) as live:
        weak = weak_photos(judged, live)
    return Page([WeakPhoto(id=photo_id, weakness=weakness) for photo_id, weakness in weak.items()], None)


@router.post("/identify")
def identify(photo: Annotated[UploadFile, File()], gateway: TheGateway, caller: TheCaller) -> Identification:
    """Whose is the photo's main face? The photo is not kept."""
    try:
        found = gateway.faces.look_at_upload(lambda live: identify_photo(photo.file.read(), live))
    except InputError as error:
        raise type(error)(f"the photo {error}") from None
    gateway.store.audit.record(caller.actor, "photo.identified", found.person_id or "")
    return found
