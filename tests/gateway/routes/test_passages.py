import csv
import io
from datetime import timedelta
from zipfile import ZipFile

from portico.gateway.routes import passages
from tests.support.faces import aligned
from tests.support.records import START, enrol, store_photo, walk

MINUTE = timedelta(minutes=1)


def found(gateway, **query):
    return [passage["id"] for passage in gateway.client.get("passages", params=query).json()["items"]]


def test_pages_give_each_passage_once_while_new_ones_arrive(any_store, start_gateway):
    gateway = start_gateway()
    stored = [walk(any_store, at=START + number * MINUTE).id for number in range(5)]
    seen, query = [], {"limit": 2}
    while True:
        page = gateway.client.get("passages", params=query).json()
        seen += [passage["id"] for passage in page["items"]]
        walk(any_store, at=START + 10 * MINUTE)
        if not page["next"]:
            break
        query["cursor"] = page["next"]
    assert seen == stored[::-1]


def test_filters_narrow_the_history(gateway):
    ada = enrol(gateway.store, "Ada")
    named = walk(gateway.store, ada).id
    stranger = walk(gateway.store, at=START + MINUTE, camera="a/b#+", reason="too_small").id
    gateway.client.put(f"passages/{named}/hold", json={})
    assert found(gateway, person_id=ada.id) == found(gateway, outcome="named") == [named]
    assert found(gateway, until="2027-01-02T10:00:30+01:00") == found(gateway, held=True) == [named]
    assert found(gateway, camera="a/b#+") == found(gateway, since="2027-01-02T09:00:30Z") == [stranger]
    assert found(gateway, outcome="unnamed") == found(gateway, outcome="too_small") == [stranger]


def test_a_query_that_cannot_be_followed_is_refused_by_name(gateway):
    for field, value in [
        ("camra", "door"),
        ("since", "2027-01-02T09:00"),
        ("outcome", "nameless"),
        ("cursor", "nonsense"),
        ("limit", "1001"),
    ]:
        reply = gateway.client.get("passages", params={field: value})
        assert (reply.status_code, field in reply.json()["message"]) == (400, True)


def test_a_passage_says_why_and_shows_its_pictures(gateway):
    passage = walk(gateway.store, enrol(gateway.store, "Ada"))
    detail = gateway.client.get(f"passages/{passage.id}").json()
    assert (detail["decision"]["threshold"], detail["candidates"][0]["person"]) == (0.5, "Ada")
    assert detail["started_at"] == "2027-01-02T09:00:00.800Z"
    last = gateway.client.get(f"passages/{passage.id}/pictures/{detail['pictures'] - 1}")
    assert (last.headers["Content-Type"], last.content) == (
        "image/jpeg",
        gateway.store.history.picture(passage.id, 1),
    )
    assert gateway.client.get(f"passages/{passage.id}/pictures/{detail['pictures']}").status_code == 404


def test_a_fused_face_is_served_apart_from_the_frames_and_exported_with_them(gateway):
    ada = enrol(gateway.store, "Ada")
    plain, fused = walk(gateway.store, ada), walk(gateway.store, ada, fused=b"many frames")
    details = [gateway.client.get(f"passages/{passage.id}").json() for passage in (plain, fused)]
    assert [(detail["pictures"], detail["fused"]) for detail in details] == [(2, False), (2, True)]
    assert gateway.client.get(f"passages/{plain.id}/fused").status_code == 404
    assert gateway.client.get(f"passages/{fused.id}/fused").content == b"many frames"
    with ZipFile(io.BytesIO(gateway.client.get(f"people/{ada.id}/export").content)) as archive:
        assert archive.read(f"passages/{fused.id}-fused.jpg") == b"many frames"


def test_the_export_has_every_page_and_opens_in_excel(gateway, monkeypatch):
    monkeypatch.setattr(passages, "MAX_PAGE", 2)
    person = enrol(gateway.store, "José 김")
    for _ in range(5):
        walk(gateway.store, person)
    walk(gateway.store)
    reply = gateway.client.get("passages.csv", params={"outcome": "named"})
    assert reply.content.startswith(b"\xef\xbb\xbfstarted_at_utc,")
    rows = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
    assert [(row["started_at_utc"], row["person"]) for row in rows] == [
        ("2027-01-02 09:00:00", "José 김")
    ] * 5


def test_searches_and_exports_are_audited_by_id_and_never_by_what_was_typed(gateway):
    ada = enrol(gateway.store, "Ada")
    gateway.client.get("passages", params={"person_id": ada.id, "camera": "Ada"})
    gateway.client.get("passages.csv")
    gateway.client.get("people", params={"search": "Ada"})
    assert gateway.client.get("passages", params={"person_id": "Ada"}).status_code == 404
    log = gateway.client.get("audit", params={"limit": 3})
    assert [(entry["actor"], entry["action"], entry["subject"]) for entry in log.json()["items"]] == [
        ("token:admin", "people.searched", ""),
        ("token:admin", "history.exported", ""),
        ("token:admin", "history.searched", ada.id),
    ]
    assert "Ada" not in log.text


def test_a_correction_tells_readers_and_suggests_a_threshold_until_it_is_taken(gateway):
    ada = enrol(gateway.store, "Ada")
    passage = walk(gateway.store, ada)

    def correct():
        return gateway.client.post(f"passages/{passage.id}/correction", json={"person_id": None}).json()

    reply = correct()
    assert (reply["passage"]["person"], reply["passage"]["decision"]["person_id"]) == (None, ada.id)
    assert gateway.store.events.after(0)[-1].type == "passage.updated"
    assert reply["suggestion"]["threshold"] > passage.decision.score
    gateway.client.patch(f"people/{ada.id}", json={"threshold": reply["suggestion"]["threshold"]})
    assert correct()["suggestion"] is None


def test_a_hold_keeps_a_person_from_erasure_until_it_is_released(gateway):
    ada = enrol(gateway.store, "Ada")
    hold = f"passages/{walk(gateway.store, ada).id}/hold"
    assert gateway.client.put(hold, json={"note": "case 7"}).json()["hold"] == "case 7"
    assert gateway.client.delete(f"people/{ada.id}").status_code == 409
    assert gateway.client.delete(hold).json()["hold"] is None
    assert gateway.client.delete(f"people/{ada.id}").status_code == 200


def test_outages_are_listed_by_camera(gateway):
    for camera in ("door", "yard"):
        gateway.store.cameras.report(camera, "down", START, "no answer")
    (outage,) = gateway.client.get("outages", params={"camera": "yard"}).json()["items"]
    assert (outage["camera"], outage["reason"], outage["ended_at"]) == ("yard", "no answer", None)


def test_a_correction_offers_a_clear_face_that_is_not_theirs_yet_to_whoever_may_enrol_it(gateway, sift):
    def offered(picture, person_id, client=gateway.client):
        address = f"passages/{walk(gateway.store, pictures=[picture] if picture else []).id}/correction"
        return client.post(address, json={"person_id": person_id}).json()["offer_face"]

    ada, clear = enrol(gateway.store, "Ada"), aligned(sift, 7)
    assert offered(clear, ada.id)
    assert not offered(clear, ada.id, gateway.client_with("history", "people"))
    assert not offered(clear, None)
    assert not offered(None, ada.id)
    assert not offered(aligned(sift, 7, blur=4), ada.id)
    store_photo(gateway.store, ada, clear)
    assert not offered(clear, ada.id)
