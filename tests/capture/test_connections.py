"""One connection to a camera on loopback: certificates, logins, snapshots, and why it failed."""

import hashlib
import itertools
import os
import socket
import socketserver
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from portico.capture import reasons, retries
from portico.capture.live import Connection
from portico.capture.reasons import PasswordError
from portico.capture.receiving import PacketReceiver
from portico.capture.retries import Retries, SharedLogin
from portico.capture.sources import parse_sources
from portico.errors import UnavailableError
from portico.settings.cameras import Camera
from tests.support.cameras import begin
from tests.support.certificates import certify
from tests.support.needs import free_port
from tests.support.videos import walk


def source_of(url, name="door", **settings):
    return parse_sources([], {name: Camera(source=url, read_timeout=60, **settings)})[0]


def read(url, count=1, home=None, **settings):
    """That many frames, and the connection's advice."""
    connection = Connection(source_of(url, **settings), threading.Event(), lambda _: None, home=home)
    with closing(connection.frames()) as frames:
        return list(itertools.islice(frames, count)), connection.advice


def failure(url, **settings):
    with pytest.raises(UnavailableError) as caught:
        read(url, 100, **settings)
    return caught.value


@pytest.fixture(autouse=True)
def no_earlier_logins(monkeypatch):
    """A later test's server may get the same port."""
    monkeypatch.setattr(retries, "_LOGINS", {})


@pytest.fixture
def new_certificate(tmp_path_factory):
    return lambda: certify(tmp_path_factory.mktemp("tls"))


@pytest.mark.parametrize("kind", ["rtsp", "mjpeg"])
def test_a_self_signed_camera_works_unless_tls_verify_is_set(request, kind, new_certificate, tmp_path):
    tls = new_certificate()
    url = request.getfixturevalue(f"{kind}_camera")(tls=tls).url
    frames, advice = read(url, home=tmp_path)
    assert frames and not advice and len(list(tmp_path.glob("certificates/*"))) == 1
    assert read(url, ffmpeg_options={"tls_verify": "1", "ca_file": str(tls[0])})[0]
    another = {"tls_verify": "1", "ca_file": str(new_certificate()[0])}
    for options in ({"tls_verify": "1"}, {"verify": "true"}, another):
        assert "certificate failed the check" in str(failure(url, ffmpeg_options=options))
    assert "ca_file is missing" in str(failure(url, ffmpeg_options=another | {"ca_file": "none.pem"}))


def test_a_changed_certificate_is_reported_for_a_week_and_blocks_nothing(
    mjpeg_camera, new_certificate, tmp_path
):
    camera, new = mjpeg_camera(tls=new_certificate(), password="hunter2"), new_certificate()
    assert read(camera.url, home=tmp_path)[1] == read(camera.url, home=tmp_path)[1] == []
    camera.tls.load_cert_chain(*new)
    frames, (words,) = read(camera.url, home=tmp_path)
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(new[0].read_text())).digest().hex(":").upper()
    assert frames and "changed on" in words and fingerprint in words
    assert read(camera.url, home=tmp_path)[1] == [words]
    (file,) = tmp_path.glob("certificates/*")
    assert "hunter2" not in f"{words} {file} {file.read_text()}"
    os.utime(file, (0, file.stat().st_mtime - 8 * 24 * 3600))
    assert read(camera.url, home=tmp_path)[1] == []


def test_a_home_that_cannot_be_written_does_not_stop_a_camera(
    mjpeg_camera, new_certificate, tmp_path, caplog
):
    (tmp_path / "file").touch()
    assert read(mjpeg_camera(tls=new_certificate()).url, home=tmp_path / "file")[0]
    assert "cannot be kept" in caplog.text


@pytest.fixture
def answering():
    """`answering(scheme, status, *headers)` gives the URL of a server that always answers so, and its log."""
    servers = []

    def start(scheme, status, *headers):
        heard = []

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                while request := list(itertools.takewhile(bytes.strip, self.rfile)):
                    heard.append(b"".join(request).decode())
                    if status is None:
                        return
                    number = [line.decode().strip() for line in request if line.startswith(b"CSeq")]
                    first = f"{scheme.upper()}/1.0 {status} No"
                    self.wfile.write("\r\n".join([first, *number, *headers, "", ""]).encode())
                    if scheme == "http":
                        return

        servers.append(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.05]).start()
        return f"{scheme}://viewer:hunter2@127.0.0.1:{servers[-1].server_address[1]}/door", heard

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
@pytest.mark.parametrize(
    ("status", "words"),
    [
        (None, "hung up: check the URL's scheme and port"),
        (400, "check the URL's path"),
        (403, "check the user's rights"),
        (404, "no stream at that path"),
        (453, "too many viewers"),
        (503, "may be starting"),
    ],
)
def test_a_refusal_names_the_host_and_what_to_check(answering, scheme, status, words):
    url, _ = answering(scheme, status)
    host, reason = str(failure(url)).split(": ", 1)
    assert host == url.replace("viewer:hunter2@", "").removesuffix("/door")
    assert words in reason


def test_a_closed_port_says_so():
    assert "check the port" in str(failure(f"rtsp://127.0.0.1:{free_port()}/door"))


def test_an_unknown_host_is_told_from_a_camera_that_hangs_up(monkeypatch):
    def unknown(*_):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    error = reasons.explain(av.error.OSError(5, "Input/output error"), source_of("rtsp://door.invalid/1"))
    assert "host name is unknown" in str(error)


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
@pytest.mark.parametrize("offers", [["MD5"], ["SHA-256"], ["MD5", "SHA-256"], ["SHA-256", "MD5"], ["SHA-1"]])
def test_the_password_is_blamed_only_if_it_was_sent(answering, scheme, offers):
    """Which digests FFmpeg can give depends on its version."""
    headers = [f'WWW-Authenticate: Digest realm="a", nonce="b", algorithm={name}' for name in offers]
    url, heard = answering(scheme, 401, *headers)
    error = failure(url)
    logins = sum("Authorization" in request for request in heard)
    assert logins == isinstance(error, PasswordError)
    assert ("refused the user name" if logins else f"asks for a {offers[-1]} digest") in str(error)
    assert "hunter2" not in f"{error} {heard}"


def test_a_refused_password_is_tried_at_most_twice_in_any_half_hour():
    retries = Retries()
    tries = np.cumsum([0, *(retries.wait_after(PasswordError(), seconds_up=0) for _ in range(9))])
    assert min(np.diff(tries)) >= 300 and min(tries[2:] - tries[:-2]) > 1800
    assert retries.wait_after(UnavailableError(), seconds_up=60) == 0.5
    assert retries.wait_after(PasswordError(), seconds_up=0) == 300


def test_a_recorders_channels_together_send_a_wrong_password_twice(answering, monkeypatch):
    monkeypatch.setattr(retries, "_LONGEST_TURN", 30)  # for a busy machine
    url, heard = answering("rtsp", 401, 'WWW-Authenticate: Digest realm="a", nonce="b"')
    with ThreadPoolExecutor(8) as threads:
        errors = list(threads.map(lambda channel: failure(url + channel, name=channel), "12345678"))
    assert sum("Authorization" in request for request in heard) == 2
    assert all("refused the user name or password" in str(error) for error in errors)
    assert isinstance(failure(url.replace("hunter2", "corrected")), PasswordError)
    assert sum("Authorization" in request for request in heard) == 3


def test_a_channel_that_hangs_holds_no_other_up_for_long(mjpeg_camera, monkeypatch):
    monkeypatch.setattr(retries, "_LONGEST_TURN", 0.1)
    url = mjpeg_camera(password="hunter2").url
    hanging = source_of(url, "hall")
    with retries.login_of(hanging).attempt(hanging):
        assert read(url)[0]


@pytest.fixture
def recorder(monkeypatch):
    """`run(channels, hours, takes)` reconnects each as capture does, and gives each login's time and fate."""
    clock, login = SimpleNamespace(now=0.0), SharedLogin()
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def run(channels, hours, takes):
        sources = {name: source_of("rtsp://viewer:hunter2@127.0.0.1/door", name) for name in channels}
        due, waits = dict.fromkeys(channels, clock.now), {name: Retries() for name in channels}
        end, logins = clock.now + 3600 * hours, []
        while due and (turn := min(due, key=due.get)) and due[turn] < end:
            clock.now = due.pop(turn) + 0.001
            try:
                with login.attempt(sources[turn]) as accepted:
                    logins.append((clock.now, turn, turn in takes))
                    if turn not in takes:
                        raise PasswordError
                    accepted()
            except UnavailableError as error:
                due[turn] = clock.now + waits[turn].wait_after(error, seconds_up=0)
        return logins

    return run


@pytest.mark.parametrize("channels", ["a", "ab", "abcdefgh"])
@pytest.mark.parametrize("worked_before", [False, True])
def test_a_recorder_gets_two_wrong_logins_in_any_half_hour(recorder, channels, worked_before):
    if worked_before:
        recorder(channels, 1, takes=channels)
    times = np.array([at for at, *_ in recorder(channels, 3, takes="")])
    assert len(times) >= 6 and min(times[2:] - times[:-2]) >= 1800


@pytest.mark.parametrize(("forbidden", "seconds"), [("a", 1), ("ab", 1815)])
def test_channels_that_the_user_may_not_see_do_not_shut_the_others_out(recorder, forbidden, seconds):
    logins = recorder(forbidden + "yz", 1, takes="yz")
    assert {channel for at, channel, accepted in logins if accepted and at < seconds} == {"y", "z"}
    # Once it has worked, a channel reconnects at once.
    recorder("abc", 0.01, takes="")
    assert [channel for _, channel, _ in recorder("z", 0.001, takes="z")] == ["z"]


def serve_snapshots(camera, pictures, suffix=".jpg", sized=True):
    """None among `pictures` is a request that the camera is too busy for."""
    pictures = iter(pictures)

    def answer(request):
        if (picture := next(pictures, None)) is None:
            return begin(request, 503, {})
        data = cv2.imencode(suffix, picture)[1].tobytes()
        begin(request, 200, {"Content-Length": len(data)} if sized else {})
        return request.wfile.write(data) if "#" not in request.path else None

    camera.answer = answer


@pytest.mark.parametrize(
    ("path", "options"),
    [("/snap.jpg", {}), ("/snap.JPG", {"sized": False}), ("?channel=1", {}), (".png", {"suffix": ".png"})],
)
def test_a_snapshot_url_is_polled(mjpeg_camera, path, options):
    camera = mjpeg_camera(password="a@d")  # which FFmpeg could take for a pattern of file names, as %40d
    serve_snapshots(
        camera, (np.full((480, 640), level % 256, np.uint8) for level in itertools.count()), **options
    )
    frames, _ = read(camera.url + path, 4, analysis_rate=20)
    levels = [raw.decode().to_ndarray(format="gray")[0, 0] for raw in frames]
    assert levels == sorted(set(levels)) and len(levels) == 4
    assert (np.diff([raw.at for raw in frames]) > 0).all()


def test_polling_outlasts_a_busy_moment_and_passes_few_repeats_on(mjpeg_camera):
    camera, (first, second) = mjpeg_camera(), walk(2)
    serve_snapshots(camera, [first, None, None, *[second] * 200])
    with closing(
        PacketReceiver(source_of(camera.url, analysis_rate=50), threading.Event()).packets()
    ) as packets:
        _, new, repeat = itertools.islice(packets, 3)
    assert bytes(new) == bytes(repeat) and (repeat.pts - new.pts) * new.time_base > 0.99


def test_polling_ends_when_the_camera_keeps_refusing(mjpeg_camera):
    camera = mjpeg_camera()
    serve_snapshots(camera, walk(2))
    assert "a fault of its own" in str(failure(camera.url, analysis_rate=50))
