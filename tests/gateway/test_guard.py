import re
import socket
from contextlib import ExitStack
from select import select

import pytest
from fastapi.routing import iter_route_contexts

from portico.gateway import faces, guard
from portico.gateway.app import create_app
from portico.store.tokens import SCOPES

OPEN = {"GET /", "GET /healthz", "GET /metrics", "POST /api/v1/session"}
# Written out, so that no route gains or loses a scope unnoticed.
NEEDS = {
    "": "get_session sign_out describe_api get_status list_cameras get_zone",
    "events": "follow_events",
    "history": "list_passages export_passages get_passage list_outages camera_statistics",
    "pictures": "passage_picture fused_face portrait photo_face preview",
    "people": "list_people create_person put_person get_person change_person erase_person list_photos "
    "list_weak_photos remove_photo enrol identify",
    "history people": "correct_passage",
    "history people pictures": "export_person",
    "admin": "hold_passage release_passage draw_zone reset_zone "
    "list_audit list_tokens create_token revoke_token",
}


def guarded_routes(gateway):
    """(name, method, address) of each route of the application, whether or not OpenAPI lists it."""
    return [
        (route.name, method, gateway.url + re.sub(r"{.*?}", "0", route.path))
        for route in iter_route_contexts(create_app(None).routes)
        for method in route.methods or ()
        if f"{method} {route.path}" not in OPEN
    ]


def test_every_route_needs_a_token(gateway):
    routes = guarded_routes(gateway)
    assert {name for name, _, _ in routes} == set(" ".join(NEEDS.values()).split())
    anonymous, wrong = gateway.client_for(), gateway.client_for("wrong")
    for _, method, address in routes:
        assert anonymous.request(method, address).status_code == 401, address
        assert wrong.request(method, address).status_code in (401, 429), address
    for page in ("docs", "redoc", "openapi.json"):
        assert anonymous.get(f"{gateway.url}/{page}").status_code == 404


def test_every_route_needs_just_its_scopes(gateway):
    needs = {name: set(scopes.split()) for scopes, names in NEEDS.items() for name in names.split()}
    ordinary = set(SCOPES) - {"admin"}
    for scopes in [{"admin"}, *({one} for one in ordinary), *(ordinary - {one} for one in ordinary)]:
        client = gateway.client_with(*scopes)
        for name, method, address in guarded_routes(gateway):
            with client.stream(method, address) as reply:
                allowed = "admin" in scopes or needs[name] <= scopes
                assert (reply.status_code != 403) == allowed, (name, scopes)
                assert reply.status_code not in (401, 500), (name, scopes)


def status_before_any_body(gateway, token, length):
    with socket.create_connection(gateway.settings.gateway.address, timeout=30) as connection:
        connection.sendall(
            f"POST /api/v1/enrolments HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        return int(connection.recv(100).split()[1])


def test_an_upload_is_refused_before_it_is_read(gateway):
    _, reader = gateway.store.tokens.create("reader", ["history"], by="test")
    assert status_before_any_body(gateway, "wrong", 1000) == 401
    assert status_before_any_body(gateway, reader, 1000) == 403
    assert status_before_any_body(gateway, gateway.token, guard.MAX_UPLOAD + 1) == 413


def test_uploads_take_turns_and_one_that_stalls_loses_its_turn(gateway, monkeypatch):
    def begin_upload():
        """The server says "100 Continue" when it starts to read a body."""
        connection = sockets.enter_context(socket.create_connection(gateway.settings.gateway.address, 60))
        connection.sendall(
            f"POST /api/v1/identify HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {gateway.token}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 1000\r\n"
            "Expect: 100-continue\r\n\r\n".encode()
        )
        return connection

    monkeypatch.setattr(guard, "SILENCE", 200)
    with ExitStack() as sockets:
        admitted = [begin_upload() for _ in range(faces.UPLOADS_AT_ONCE)]
        assert all(b" 100 " in connection.recv(100) for connection in admitted)
        waiting = begin_upload()
        assert gateway.client.get("people").status_code == 200
        assert select([waiting], [], [], 0.3)[0] == []
        monkeypatch.setattr(guard, "SILENCE", 0.05)
        admitted[0].sendall(b"--b\r\n")
        assert b" 408 " in admitted[0].recv(100)
        assert b" 100 " in waiting.recv(100)


@pytest.mark.parametrize("address", ["session", "people"])
def test_a_body_of_unstated_length_is_capped_too(gateway, address):
    reply = gateway.client.post(address, content=iter([b" " * guard.MAX_JSON, b"{}"]))
    assert reply.status_code == 413
    assert f"{guard.MAX_JSON:,} bytes" in reply.json()["message"]


def test_too_many_files_are_refused(gateway):
    files = [("photos", ("a.jpg", b"x"))] * (guard.MAX_FILES + 1)
    reply = gateway.client.post("enrolments", data={"name": "Ada"}, files=files)
    assert reply.status_code == 400
    assert str(guard.MAX_FILES) in reply.json()["message"]


@pytest.mark.parametrize("body", [b"{", b"[" * 60_000, b"\xff", b'{"name": "\\ud800"}', b'{"\\ud800": 1}'])
def test_a_malformed_body_gets_one_line(gateway, body):
    reply = gateway.client.post("people", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_input")
