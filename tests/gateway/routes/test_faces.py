import io
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest
from PIL import Image

from portico import samples
from portico.enrolment import enroller
from portico.errors import InputError
from portico.gateway.guard import MAX_FILES
from tests.support.faces import aligned, blurred
from tests.support.photos import saved
from tests.support.records import store_photo, walk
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
    by_id = enrol(gateway.client, photo(0, shot=1), name="José 김", external_id="00417")
    by_photo = enrol(gateway.client, photo(0), name="José 김")
    assert [(again.status_code, again.json()["error"]) for again in (by_id, by_photo)] == [
        (409, "erased")
    ] * 2
    revived = gateway.client.post("enrolments?revive=true", data={"name": "José"}, files={"photos": photo(0)})
    assert revived.json()["outcome"] == "created"


@pytest.mark.parametrize("everybody", [False, True])
def test_an_idle_gateway_drops_the_templates_of_somebody_whom_a_command_erased(gateway, portico, everybody):
    person_id = enrol(gateway.client, photo(0), name="Ada").json()["person"]["id"]
    with gateway.faces.gallery(everybody=everybody) as live:
        assert person_id in live.refresh()
    assert portico("forget", "Ada", "--yes").status == 0
    until(lambda: person_id not in live.gallery)


def test_a_known_face_from_a_passage_needs_its_scopes_and_a_confirmation(gateway):
    ada = enrol(gateway.client, photo(0), name="Ada").json()["person"]
    gateway.client.patch(f"people/{ada['id']}", json={"active": False})
    passage = walk(gateway.store, pictures=[gateway.store.photos.face_jpeg(ada["photo_id"])])
    assert enrol(gateway.client_with("people"), name="Eve", passage_id=passage.id).status_code == 403
    reply = enrol(gateway.client, name="Eve", passage_id=passage.id).json()
    (result,) = reply["photos"]
    assert (reply["outcome"], result["resembles"]["person"], result["confirmable"]) == (
        "refused",
        "Ada",
        True,
    )
    assert enrol(gateway.client, name="Eve", passage_id=passage.id, confirm=0).json()["outcome"] == "created"
    detail = gateway.client.get(f"passages/{passage.id}").json()
    assert (detail["person"], detail["enrolled"]) == ("Eve", True)


def test_a_confirmation_is_for_one_photo_whatever_its_name_and_excuses_no_flaw(start_gateway, neural):
    client = start_gateway(engine="neural").client
    ada = enrol(client, photo(7), name="Ada").json()["person"]
    files = [("photos", ("a.png", data)) for data in (photo(20), photo(30), saved(blurred(7)))]
    reply = client.post("enrolments", data={"person_id": ada["id"], "confirm": [1, 2]}, files=files).json()
    results = [(result["outcome"], result["confirmable"]) for result in reply["photos"]]
    assert results == [("refused", True), ("added", False), ("refused", False)]


def test_every_photo_of_a_full_request_can_be_confirmed(gateway):
    reply = enrol(gateway.client, *[b"x"] * MAX_FILES, name="Ada", confirm=list(range(MAX_FILES)))
    assert len(reply.json()["photos"]) == MAX_FILES


def test_one_thread_decodes_all_the_photos_of_all_requests(gateway, monkeypatch):
    def decode(_):
        threads.append(threading.current_thread())
        raise InputError("is empty")

    threads = []
    monkeypatch.setattr(enroller, "decode_photo", decode)
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda name: enrol(gateway.client, *[b"x"] * MAX_FILES, name=name), "ABCDE"))
    assert (len(threads), len(set(threads))) == (5 * MAX_FILES, 1)


@pytest.mark.parametrize("place", [-1, 1, "0.png"])
def test_confirming_a_photo_that_was_not_sent_is_a_mistake(gateway, place):
    reply = enrol(gateway.client, photo(0), name="Ada", confirm=place)
    assert (reply.status_code, "confirm" in reply.json()["message"]) == (400, True)


def test_weak_photos_are_listed_without_loading_everybody(start_gateway, neural):
    gateway = start_gateway(engine="neural")
    ada = gateway.store.people.create("Ada", by="test")
    assert gateway.client.get(f"people/{ada.id}/weak-photos").json()["items"] == []
    _, weak = (store_photo(gateway.store, ada, aligned(neural, 7, blur=blur)) for blur in (0, 4))
    listed = gateway.client.get(f"people/{ada.id}/weak-photos").json()["items"]
    assert listed == [{"id": weak.id, "weakness": "poor_quality"}]
    gateway.faces.refresh()
    with gateway.faces.gallery(everybody=True) as live:
        assert ada.id not in live.gallery
    assert gateway.client.get("people/nobody/weak-photos").status_code == 404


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
