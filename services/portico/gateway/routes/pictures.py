"""Every picture that the gateway gives out, apart from those in a person's export."""

import base64
from datetime import UTC, datetime

from fastapi import Response
from pydantic import BaseModel, Field

from portico.bus.cameras import watch_preview
from portico.errors import NotFoundError
from portico.gateway.context import TheCaller, TheGateway, TheStore
from portico.gateway.guard import guarded
from portico.gateway.routes.people import photo_of
from portico.store.history import FUSED

router = guarded("pictures", "pictures")


class Jpeg(Response):
    media_type = "image/jpeg"


class TrackBox(BaseModel):
    id: str
    box: tuple[float, float, float, float] = Field(
        description="x, y, width, height, in shares of the picture."
    )
    person: str | None = Field(description="Given only to a token with the events scope.")


class LivePicture(BaseModel):
    at: datetime
    jpeg: str = Field(description="In base64.")
    tracks: list[TrackBox]


@router.get("/passages/{passage_id}/pictures/{position}", response_class=Jpeg)
def passage_picture(passage_id: str, position: int, store: TheStore) -> Jpeg:
    """An aligned face. The best is at position 0."""
    return Jpeg(store.history.picture(passage_id, position))


@router.get("/passages/{passage_id}/fused", response_class=Jpeg)
def fused_face(passage_id: str, store: TheStore) -> Jpeg:
    """Many frames of a grainy or cut face, averaged into one."""
    return Jpeg(store.history.picture(passage_id, FUSED))


@router.get("/people/{person_id}/portrait", response_class=Jpeg)
def portrait(person_id: str, store: TheStore) -> Jpeg:
    """The face in a person's first photo. A passage's face comes only if they have no other."""
    if (photo_id := store.people.get(person_id).photo_id) is None:
        raise NotFoundError("this person has no photo")
    return Jpeg(store.photos.face_jpeg(photo_id))


@router.get("/people/{person_id}/photos/{photo_id}", response_class=Jpeg)
def photo_face(person_id: str, photo_id: str, store: TheStore) -> Jpeg:
    """The face in one photo. The whole photo is in the person's export."""
    return Jpeg(store.photos.face_jpeg(photo_of(store, person_id, photo_id)))


@router.get(
    "/cameras/{camera}/preview", response_model=LivePicture, responses={204: {"description": "None yet."}}
)
def preview(camera: str, gateway: TheGateway, caller: TheCaller) -> LivePicture | Response:
    """Previews are made only while somebody keeps asking, so the first answer is empty."""
    if (latest := watch_preview(gateway.bus, camera)) is None:
        return Response(status_code=204)
    named = [track.person_id for track in latest.tracks if track.person_id and caller.may("events")]
    names = gateway.store.people.names(named) if named else {}
    return LivePicture(
        at=datetime.fromtimestamp(latest.at, UTC),
        jpeg=base64.b64encode(latest.jpeg).decode(),
        tracks=[
            TrackBox(id=each.id, box=each.box, person=names.get(each.person_id or ""))
            for each in latest.tracks
        ],
    )
