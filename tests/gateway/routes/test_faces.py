import io

import cv2
import pytest
from PIL import Image

from portico import samples
from tests.support.records import walk
from tests.support.waiting import until


def photo(person, shot=0):
    return cv2.imencode(".png", samples.photos()[person, shot])[1].tobytes()


def enrol(client, *photos, **fields):
    files = [("photos", (f"{number}.png", data)) for number, data in enumerate(photos)]
    return client.post("enrolments", data=fields, files=files)


@pytest.fixture
def gateway(start_gateway):
    return start_gateway(engine="sift")


def test_an_enrolled_person_is_identified_until_they_are_erased(gateway):
    reply = enrol(gateway.client, photo(0), b"not a photo", name="José 김", external_id="00417").json()
    assert [(result["file"], result["outcome"]) for result in reply["photos"]] == [
        ("0.png", "added"),
        ("1.png", "refused"),
    ]
    assert "not a photo" in reply["photos"][1]["reason"]
    person_id = reply["person"]["id"]
    assert enrol(gateway.client, photo(0), person_id=person_id).json()["photos"][0]["outcome"] == "duplicate"

    found = gateway.client.post("identify", files={"photo": photo(0)}).json()
    assert (found["person"], found["external_id"]) == ("José 김", "00417")
    entry = gateway.store.audit.page().items[0]
    assert (entry.action, entry.subject) == ("photo.identified", person_id)

    gateway.client.delete(f"people/{person_id}")
    assert gateway.client.post("identify", files={"photo": photo(0)}).json()["candidates"] == []
    again = enrol(gateway.client, photo(0), name="José 김", external_id="00417")
    assert (again.status_code, again.json()["error"]) == (409, "erased")


def test_an_idle_gateway_drops_the_templates_of_somebody_whom_a_command_erased(gateway, portico):
    person_id = enrol(gateway.client, photo(0), name="Ada").json()["person"]["id"]
    with gateway.faces.gallery() as live:
        assert person_id in live.gallery
    assert portico("forget", "Ada", "--yes").status == 0
    until(lambda: person_id not in live.gallery)


def test_enrolling_from_a_passage_needs_its_scopes_and_warns_of_a_known_face(gateway):
    ada = enrol(gateway.client, photo(0), name="Ada").json()["person"]
    passage = walk(gateway.store, pictures=[gateway.store.photos.face_jpeg(ada["photo_id"])])
    assert enrol(gateway.client_with("people"), name="Eve", passage_id=passage.id).status_code == 403
    reply = enrol(gateway.client, name="Eve", passage_id=passage.id).json()
    assert (reply["outcome"], reply["photos"][0]["resembles"]["person"]) == ("created", "Ada")


def test_an_enrolment_that_cannot_work_makes_nobody(gateway):
    assert enrol(gateway.client, b"", name="Ada").json()["outcome"] == "refused"
    assert enrol(gateway.client, name="Ada").status_code == 400
    assert enrol(gateway.client, photo(0)).status_code == 400
    assert enrol(gateway.client, photo(0), person_id="nobody").status_code == 404
    assert gateway.store.people.count() == 0


def test_a_small_file_of_too_many_pixels_is_refused(gateway):
    file = io.BytesIO()
    Image.new("1", (10_000, 10_000)).save(file, "PNG")
    reply = gateway.client.post("identify", files={"photo": file.getvalue()})
    assert (reply.status_code, "megapixels" in reply.json()["message"]) == (413, True)
