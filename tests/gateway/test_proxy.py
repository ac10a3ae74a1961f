"""The gateway behind nginx, with TLS and under a prefix, set up as the docs say."""

import socket
import ssl
import subprocess

import httpx
import pytest

from tests.support.certificates import certify
from tests.support.event_stream import following
from tests.support.manual import example
from tests.support.needs import free_port, program
from tests.support.records import walk
from tests.support.waiting import until

NGINX = """
user {user}; daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; {folders}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
        {location}
    }}
}}
"""


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def browser(gateway, tmp_path):
    port, (certificate, key) = free_port(), certify(tmp_path)
    user = f"{tmp_path.owner()} {tmp_path.group()}"  # the built-in default may not exist here
    location = example("access.md", "nginx").replace("127.0.0.1:8080", gateway.settings.gateway.listen)
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(NGINX.format(**locals()))
    trust = ssl.create_default_context(cafile=certificate)
    with (
        subprocess.Popen([program("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx,
        httpx.Client(base_url=f"https://127.0.0.1:{port}/portico/api/v1", verify=trust, timeout=60) as client,
    ):
        try:
            until(lambda: listening(port))
            yield client
        finally:
            nginx.terminate()


def test_signing_in_uploads_and_events_work_through_the_proxy(gateway, browser):
    session = browser.post("session", json={"token": gateway.token})
    assert "Secure" in session.headers["Set-Cookie"]
    browser.headers["X-CSRF-Token"] = session.json()["csrf"]
    assert browser.post("people", json={"name": "Ada"}).status_code == 201
    assert browser.post("identify", files={"photo": bytes(5_000_000)}).json()["error"] == "model_missing"
    with following(browser) as events:
        passage = walk(gateway.store)
        assert next(events)["id"] == passage.id


def test_a_public_https_address_goes_into_links_and_secures_the_cookie(start_gateway):
    gateway = start_gateway(gateway={"public_url": "https://door.example/portico"})
    assert gateway.link().startswith("https://door.example/portico/#token=")
    assert "Secure" in gateway.client.post("session", json={"token": gateway.token}).headers["Set-Cookie"]
