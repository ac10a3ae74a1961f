import re
import subprocess

from portico.store.history import Search
from tests.support.needs import program
from tests.support.records import enrol, walk
from tests.support.waiting import until


def test_history_is_served_with_no_redis_and_no_models_and_the_rest_says_what_is_missing(gateway):
    walk(gateway.store)
    assert len(gateway.client.get("passages").json()["items"]) == 1
    assert gateway.client_for().get(f"{gateway.url}/healthz").json() == {"status": "ok"}
    assert "PORTICO_REDIS" in gateway.client.get("cameras").json()["notice"]
    preview = gateway.client.get("cameras/door/preview")
    assert (preview.status_code, "PORTICO_REDIS" in preview.json()["message"]) == (503, True)
    identified = gateway.client.post("identify", files={"photo": b"x"})
    assert (identified.status_code, identified.json()["error"]) == (503, "model_missing")
    assert "--engine sift" in identified.json()["message"]


def test_every_reply_is_protected_and_only_the_dashboards_files_may_be_cached(gateway):
    picture = f"/api/v1/passages/{walk(gateway.store).id}/pictures/0"
    for path in ("/", "/dashboard/app.js", "/api/v1/people", picture, "/nowhere"):
        headers = gateway.client.get(gateway.url + path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert headers["Referrer-Policy"] == "no-referrer"
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Cache-Control"] == ("no-cache" if path in ("/", "/dashboard/app.js") else "no-store")


def test_nothing_outside_the_dashboards_folder_is_served(gateway):
    assert gateway.client_for().get(f"{gateway.url}/dashboard/%2e%2e/app.py").status_code == 404


def test_metrics_hold_nothing_that_a_client_chose(gateway):
    person = enrol(gateway.store, "Lovelace")
    for path in (f"people/{person.id}", "people?search=Lovelace", "Lovelace", "cameras/Lovelace/zone"):
        gateway.client.get(path)
    gateway.client.get(f"{gateway.url}/dashboard/Lovelace")
    gateway.client.request("LOVELACE", "people")
    text = gateway.client_for().get(f"{gateway.url}/metrics").text
    assert 'portico_http_requests_total{method="GET",route="get_person",status="200"}' in text
    assert not re.search(f"lovelace|{person.id}", text, re.IGNORECASE)
    subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)


def test_the_usual_slips_of_a_script_are_told_their_cause(gateway):
    for reply, cause in (
        (gateway.client.post("people", content='{"name": "Ada"}'), "Content-Type"),
        (gateway.client.get("passages?since=2027-01-02T08:00:00+01:00"), "%2B"),
        (gateway.client.get("passages?since=2027-01-02"), "its zone"),
        (gateway.client.get("passages?person=Ada"), "no such field"),
        (gateway.client.post("people", json={"name": "Ada", "threshold": -3}), "negative"),
    ):
        assert (reply.status_code, cause in reply.json()["message"]) == (400, True), reply.text


def test_openapi_describes_scopes_replies_and_uploads(gateway):
    paths = gateway.client.get("openapi.json").json()["paths"]
    correction = paths["/api/v1/passages/{passage_id}/correction"]["post"]
    assert correction["security"] == [{"token": ["history", "people"]}]
    assert set(correction["responses"]) == {"200", "default"}
    assert set(paths["/api/v1/enrolments"]["post"]["requestBody"]["content"]) == {"multipart/form-data"}


def test_a_gateway_that_runs_alone_expires_old_records(store, start_gateway):
    walk(store)
    start_gateway(retention={"passage_days": 1e-9})
    until(lambda: not store.history.page(Search()).items)
