"""Cameras on loopback that can be made to fail: RTSP through mediamtx, and MJPEG over HTTP."""

import base64
import hashlib
import itertools
import json
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np

from tests.support.needs import free_port, program
from tests.support.videos import FAST, add_video, video_frame, walk
from tests.support.waiting import until

RATE = 15


class RtspServer:
    """Anybody may publish. With a password, only `viewer` may watch. `tls` is a certificate and key."""

    def __init__(self, folder, password=None, tls=None):
        self.port, self._config, self.process = free_port(), folder / "mediamtx.yml", None
        login = f"viewer:{password}@" if password else ""
        self.base = f"rtsp://{login}127.0.0.1:{self.port}"
        viewer = {"user": "any"}
        if password:
            digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            viewer = {"user": "viewer", "pass": f"sha256:{digest}"}
        settings = {
            "logLevel": "error",
            "readTimeout": "120s",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**viewer, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if tls:
            port = free_port()
            self.base = f"rtsps://{login}127.0.0.1:{port}"
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{port}"}
            settings |= {"rtspServerCert": str(tls[0]), "rtspServerKey": str(tls[1])}
        self._config.write_text(json.dumps(settings))

    def start(self):
        self.process = subprocess.Popen([program("mediamtx"), self._config], cwd=self._config.parent)
        until(self._listens)

    def _listens(self):
        assert self.process.poll() is None, "mediamtx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()


class _Camera:
    """Shows `pictures` over and over. Set `pictures`, `frozen` or `damaged` at any time."""

    def __init__(self, pictures=None):
        self.pictures = pictures or walk()
        self.frozen = self.damaged = False
        self._closed = threading.Event()

    def _shown(self):
        began = time.monotonic()
        for index in itertools.count():
            if self._closed.wait(max(began + index / RATE - time.monotonic(), 0)):
                return
            if not self.frozen:
                yield index, self.pictures[index % len(self.pictures)]

    def _spoilt(self, data, keep):
        noise = np.random.default_rng(0).integers(1, 255, max(len(data) - keep, 0), np.uint8)
        return data[:keep] + noise.tobytes() if self.damaged else data


class RtspCamera(_Camera):
    """Publishes to a server, again and again if it is away. `jump` adds seconds to its timestamps."""

    def __init__(self, server, pictures=None, codec="libx264"):
        super().__init__(pictures)
        self.server = server
        self.url, self.jump, self.publishing = f"{server.base}/door", 0, False
        self._target, self._codec = f"rtsp://127.0.0.1:{server.port}/door", codec
        self._thread = threading.Thread(target=self._publish_for_ever)
        self._thread.start()
        until(lambda: self.publishing)

    def _publish_for_ever(self):
        while not self._closed.wait(0.05):
            with (
                suppress(av.FFmpegError),
                av.open(self._target, "w", "rtsp", {"rtsp_transport": "tcp"}) as out,
            ):
                self._publish(out)
            self.publishing = False

    def _publish(self, out):
        stream, encoder = add_video(out, self.pictures[0].shape, RATE, self._codec), None
        out.start_encoding()
        self.publishing = True
        for index, picture in self._shown():
            if encoder is None or (encoder.height, encoder.width) != picture.shape[:2]:
                encoder = self._encoder(picture.shape)
            frame = video_frame(picture)
            frame.pts = index
            for coded in encoder.encode(frame):
                packet = av.Packet(self._spoilt(bytes(coded), keep=12))
                packet.stream, packet.time_base = stream, Fraction(1, RATE)
                packet.pts = packet.dts = index + self.jump * RATE
                packet.is_keyframe = coded.is_keyframe
                out.mux(packet)

    def _encoder(self, shape):
        """One that repeats its parameters in the stream, as a camera's does."""
        encoder = av.CodecContext.create(self._codec, "w")
        encoder.height, encoder.width, encoder.pix_fmt = *shape[:2], "yuv420p"
        encoder.time_base, encoder.framerate, encoder.thread_count = Fraction(1, RATE), RATE, 1
        encoder.options = FAST[self._codec] | {"g": str(RATE)}
        return encoder

    def close(self):
        self._closed.set()
        self._thread.join()


class MjpegCamera(_Camera):
    """It also has `hang_up`, `delay` (seconds before it answers) and `file` (bytes to serve instead).

    `answer` is a function that takes the request over, once the password is checked.
    """

    def __init__(self, pictures=None, password=None, tls=None):
        super().__init__(pictures)
        self.hang_up, self.delay, self.file, self.calls = False, 0, None, []
        self.answer = None
        self._login = password and "Basic " + base64.b64encode(f"viewer:{password}".encode()).decode()
        handler = {"do_GET": lambda request: self._answer(request), "log_message": lambda *_: None}
        self._server = ThreadingHTTPServer(
            ("127.0.0.1", 0), type("Handler", (BaseHTTPRequestHandler,), handler)
        )
        login = f"viewer:{password}@" if password else ""
        self.url = f"{'https' if tls else 'http'}://{login}127.0.0.1:{self._server.server_port}/video"
        if tls:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(*tls)
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()

    def _answer(self, request):
        self.calls.append(time.monotonic())
        self._closed.wait(self.delay)
        with suppress(ConnectionError, ssl.SSLError):
            if self._login and request.headers["Authorization"] != self._login:
                begin(request, 401, {"WWW-Authenticate": 'Basic realm="camera"'})
            elif self.answer:
                self.answer(request)
            elif self.file:
                begin(request, 200, {"Content-Length": len(self.file)})
                request.wfile.write(self.file)
            else:
                begin(request, 200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
                for _, picture in itertools.takewhile(lambda _: not self.hang_up, self._shown()):
                    jpeg = self._spoilt(cv2.imencode(".jpg", picture)[1].tobytes(), keep=2)
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    request.wfile.write(head.encode() + jpeg + b"\r\n")

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()


def begin(request, status, headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name, value)
    request.end_headers()
