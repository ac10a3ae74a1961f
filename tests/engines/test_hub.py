import gc
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import pytest

from portico.engines import hub, load_engine
from portico.errors import ModelError
from portico.settings import load_settings
from tests.support.needs import free_port, reference
from tests.support.photos import write
from tests.support.socks import SocksProxy


class StandIn(BaseHTTPRequestHandler):
    """Like the hub, it redirects to where the file is kept."""

    def do_GET(self):
        self.server.requests.append(self.path)
        data = self.server.files.get(self.path.removeprefix("/kept"))
        self.send_response(403 if data is None else 200 if self.path.startswith("/kept") else 302)
        self.send_header("Location", f"/kept{self.path}")
        self.send_header("Content-Length", len(data or b""))
        self.end_headers()
        self.wfile.write((data or b"")[: self.server.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), StandIn)
    server.files, server.requests, server.cut_at = {}, [], None
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("PORTICO_CACHE", str(tmp_path / "cache"))

    def offer(role, data):
        model = getattr(hub, role)
        monkeypatch.setattr(hub, role, replace(model, sha256=hashlib.sha256(data).hexdigest()))
        server.files[f"/{model.repository}/resolve/main/{model.name}"] = data

    server.offer = offer
    offer("DETECTOR", b"detector" * 50)
    offer("EMBEDDER", b"embedder" * 50)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()


def test_models_are_fetched_once_and_again_only_if_damaged(portico, stand_in):
    detector, embedder = (Path(record["file"]) for record in portico("models", "pull").records)
    assert (detector.read_bytes(), embedder.read_bytes()) == tuple(stand_in.files.values())
    stand_in.requests.clear()
    embedder.write_bytes(b"damaged")
    assert portico("models", "pull").status == 0
    assert embedder.read_bytes() == b"embedder" * 50
    assert not any("yunet" in path for path in stand_in.requests)


def test_first_use_downloads(portico, stand_in):
    stand_in.offer("DETECTOR", reference(f"models/{hub.DETECTOR.name}").read_bytes())
    photo = cv2.imread(write(Path("a.png"), 0))
    assert len(load_engine(load_settings()).finder.locate(photo)) == 1


def test_the_detector_s_hash_is_that_of_the_real_file():
    assert (
        hashlib.sha256(reference(f"models/{hub.DETECTOR.name}").read_bytes()).hexdigest()
        == hub.DETECTOR.sha256
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("altered", "SHA-256"), ("refused", "answered 403"), ("cut", "cannot download"), ("away", "refused")],
)
def test_a_failed_download_keeps_nothing_and_names_both_ways_on(portico, stand_in, monkeypatch, fault, cause):
    stand_in.files = {"altered": dict.fromkeys(stand_in.files, b"other"), "refused": {}}.get(
        fault, stand_in.files
    )
    stand_in.cut_at = 100 if fault == "cut" else None
    if fault == "away":
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    outcome = portico("identify", write(Path("a.png"), 0))
    (line,) = outcome.err.splitlines()
    assert outcome.status == 1
    assert all(words in line for words in (cause, "--models", "--engine sift"))
    assert not list(Path("cache/models").iterdir())
    assert len(stand_in.requests) <= 2


def test_nothing_is_asked_of_the_hub_unless_allowed(stand_in, monkeypatch):
    with pytest.raises(ModelError, match="models pull"):
        load_engine(load_settings(), download=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError):
        load_engine(load_settings())
    assert stand_in.requests == []


@pytest.fixture
def proxy(stand_in, monkeypatch):
    with SocksProxy(stand_in.server_port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        yield proxy
        proxy.shutdown()


def test_the_download_goes_through_a_socks_proxy(portico, stand_in, proxy):
    files = [Path(record["file"]) for record in portico("models", "pull").records]
    assert [file.read_bytes() for file in files] == list(stand_in.files.values())
    assert proxy.connections == len(stand_in.requests)


@pytest.mark.filterwarnings("ignore:unclosed <socket")  # httpcore drops it when the handshake fails
@pytest.mark.parametrize(
    ("answer", "cause"),
    [(b"", "timed out"), (b"HTTP/1.1 400 Bad Request\r\n\r\n", "SOCKS5"), (b"\5\xff", "proxy server")],
)
def test_a_proxy_that_is_silent_or_refuses_gives_one_line(portico, proxy, monkeypatch, answer, cause):
    proxy.answer = answer
    if not answer:
        monkeypatch.setattr(hub, "_PATIENCE", 0.2)
    outcome = portico("models", "pull")
    gc.collect()
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert cause in outcome.err


@pytest.mark.parametrize("address", ["socks4://me:hunter2@127.0.0.1:1", "socks5://me:hunter2/@127.0.0.1:1"])
def test_a_proxy_address_that_cannot_be_used_is_not_quoted(portico, stand_in, monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address)
    outcome = portico("models", "pull")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "ALL_PROXY" in outcome.err and "hunter2" not in outcome.err
