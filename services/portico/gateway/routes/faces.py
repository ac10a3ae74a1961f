"""Enrolling and identifying: the routes that need the models."""

from dataclasses import replace
from typing import Annotated

from fastapi import File, Form, UploadFile
from pydantic import Field

from portico.enrolment.applicants import Applicant, Enrolment, Offer
from portico.enrolment.enroller import Enroller
from portico.enrolment.identification import Identification, identify_photo
from portico.enrolment.passages import passage_photo
from portico.errors import InputError
from portico.gateway.context import Strict, TheCaller, TheGateway
from portico.gateway.guard import guarded, require
from portico.gateway.routes.people import Revive, as_seen_by
from portico.store.people import Details

router = guarded("faces", "people")


class Application(Strict):
    photos: list[UploadFile] = Field(default_factory=list)
    passage_id: str | None = Field(
        None, description="Use its face. Needs the history and pictures scopes too."
    )
    person_id: str | None = Field(None, description="Who gets the photos.")
    name: str | None = Field(None, description="Instead of `person_id`: the name of a new person.")
    external_id: str | None = None
    consent: str | None = None


@router.post("/enrolments")
def enrol(
    form: Annotated[Application, Form(media_type="multipart/form-data")],
    gateway: TheGateway,
    caller: TheCaller,
    revive: Revive = False,
) -> Enrolment:
    """Each photo gets its own result. A new person is made only if one of them is usable."""
    if bool(form.person_id) == bool(form.name):
        raise InputError("give either person_id, or the name of a new person")
    offers = [Offer(photo.filename or "photo", photo.file.read()) for photo in form.photos]
    if form.passage_id:
        require(caller, ["history", "pictures"], "to enrol from a passage")
        offers.append(passage_photo(gateway.store, form.passage_id))
    if not offers:
        raise InputError("give photos or a passage_id")
    details = Details()
    if form.external_id:
        details["external_id"] = form.external_id
        if not revive:
            gateway.store.people.refuse_if_erased(form.external_id)
    if form.consent:
        details["consent"] = form.consent
    person_id = gateway.store.people.get(form.person_id).id if form.person_id else None
    with gateway.faces.gallery() as live:
        applicant = Applicant(form.name or None, offers, person_id, details, revive=revive)
        enrolment = Enroller(live, caller.actor).enrol(applicant)
    return replace(enrolment, person=enrolment.person and as_seen_by(caller, enrolment.person))


@router.post("/identify")
def identify(photo: Annotated[UploadFile, File()], gateway: TheGateway, caller: TheCaller) -> Identification:
    """Whose is the photo's main face? The photo is not kept."""
    with gateway.faces.gallery() as live:
        try:
            found = identify_photo(photo.file.read(), live)
        except InputError as error:
            raise type(error)(f"the photo {error}") from None
    gateway.store.audit.record(caller.actor, "photo.identified", found.person_id or "")
    return found
