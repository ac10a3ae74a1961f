import io
from urllib.parse import quote
from zipfile import ZipFile

from portico.bus import keys
from portico.relay import relay
from tests.support.records import add_face, enrol, walk


def test_putting_by_external_id_creates_once_and_changes_only_what_is_sent(gateway):
    for text in ["00417", "<b>x</b>", "=1+1", "a/b#+", "../x", "José 김", "x/photos"]:
        address = f"people/by-external-id/{quote(text, safe='')}"
        created = gateway.client.put(address, json={"name": "Ada", "consent": "signed"})
        updated = gateway.client.put(address, json={"name": text})
        assert (created.status_code, updated.status_code) == (201, 200)
        assert updated.json() == {**created.json(), "name": text, "external_id": text, "consent": "signed"}
    assert gateway.client.put("people/by-external-id/", json={"name": "Ada"}).status_code == 400


def test_an_erased_external_id_comes_back_only_when_asked(gateway):
    person = gateway.client.post("people", json={"name": "Ada", "external_id": "7"}).json()
    gateway.client.delete(f"people/{person['id']}")
    assert gateway.client.put("people/by-external-id/7", json={"name": "Ada"}).json()["error"] == "erased"
    assert gateway.client.put("people/by-external-id/7?revive=true", json={"name": "Ada"}).status_code == 201


def test_a_patch_clears_with_null_and_leaves_the_rest(gateway):
    address = f"people/{enrol(gateway.store, 'Ada', external_id='7', consent='signed').id}"
    person = gateway.client.patch(address, json={"external_id": None, "active": False}).json()
    assert [person[field] for field in ("name", "external_id", "active", "consent")] == [
        "Ada",
        None,
        False,
        "signed",
    ]
    for change in ({"name": ""}, {"name": None}, {"nmae": "Eve"}, {"active_until": "2027-01-02"}):
        assert gateway.client.patch(address, json=change).status_code == 400
    assert gateway.client.get(address).json() == person


def test_when_somebody_last_came_needs_the_history_scope(gateway):
    ada = enrol(gateway.store, "Ada", external_id="7")
    walk(gateway.store, ada)
    for scopes in (["people"], ["people", "history"]):
        client = gateway.client_with(*scopes)
        views = [
            client.get("people").json()["items"][0],
            client.get(f"people/{ada.id}").json(),
            client.patch(f"people/{ada.id}", json={}).json(),
            client.put("people/by-external-id/7", json={"name": "Ada"}).json(),
        ]
        assert {bool(view["last_seen"]) for view in views} == {"history" in scopes}


def test_a_photo_is_shown_and_removed_only_under_its_own_person(gateway):
    ada, eve = enrol(gateway.store, "Ada"), enrol(gateway.store, "Eve")
    face = gateway.store.photos.face_jpeg(ada.photo_id)
    assert gateway.client.get(f"people/{ada.id}/portrait").content == face
    assert gateway.client.get(f"people/{ada.id}/photos/{ada.photo_id}").content == face
    assert gateway.client.delete(f"people/{eve.id}/photos/{ada.photo_id}").status_code == 404
    assert gateway.client.delete(f"people/{ada.id}/photos/{ada.photo_id}").status_code == 204
    assert gateway.client.get(f"people/{ada.id}/photos").json()["items"] == []
    assert gateway.client.get(f"people/{ada.id}/portrait").status_code == 404


def test_the_export_is_a_zip_and_is_audited(gateway):
    person = enrol(gateway.store, "../x")
    reply = gateway.client.get(f"people/{person.id}/export")
    assert b"../x" in ZipFile(io.BytesIO(reply.content)).read("person.json")
    assert reply.headers["Content-Disposition"] == f'attachment; filename="{person.id}.zip"'
    assert gateway.store.audit.page().items[0].action == "person.exported"


def test_erasure_gives_a_receipt_and_leaves_no_byte_at_home(gateway):
    person = enrol(gateway.store, "Lovelace")
    walk(gateway.store, person)
    photo = gateway.store.photos.face_jpeg(person.photo_id)
    gateway.client.get("people", params={"search": "Lovelace"})
    receipt = gateway.client.delete(f"people/{person.id}").json()
    assert (receipt["photos"], receipt["passages"]) == (1, 1)
    assert any("backups" in place for place in receipt["beyond_reach"])
    left = b"".join(file.read_bytes() for file in gateway.settings.home.iterdir())
    assert b"ovelace" not in left
    assert photo not in left


def test_erasure_reaches_redis_with_no_worker_running(bus, start_gateway):
    gateway = start_gateway()
    person = enrol(gateway.store, "Lovelace")
    walk(gateway.store, person)
    relay(gateway.store, bus)
    assert "Lovelace" in str(bus.xrange(keys.EVENTS))
    gateway.client.delete(f"people/{person.id}")
    assert "Lovelace" not in str(bus.xrange(keys.EVENTS))


def test_a_photos_camera_and_passage_are_part_of_the_history(gateway):
    ada = enrol(gateway.store, "Ada")
    face = add_face(gateway.store, passage := walk(gateway.store, ada))
    for scopes, where in [(["people"], (None, None)), (["people", "history"], ("door", passage.id))]:
        items = gateway.client_with(*scopes).get(f"people/{ada.id}/photos").json()["items"]
        origins = {item["id"]: (item["origin"], item["camera"], item["passage_id"]) for item in items}
        assert origins == {ada.photo_id: ("upload", None, None), face.id: ("passage", *where)}
