"""A SOCKS5 proxy (RFC 1928, without passwords) that leads only to one port on loopback."""

import select
import socket
from socketserver import BaseRequestHandler, ThreadingTCPServer


class SocksProxy(ThreadingTCPServer):
    """With an `answer`, it says that to every greeting, and nothing more."""

    daemon_threads = True

    def __init__(self, port, answer=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"socks5://127.0.0.1:{self.server_address[1]}"
        self.port, self.answer, self.connections = port, answer, 0


class _Handler(BaseRequestHandler):
    def handle(self):
        client = self.request
        client.recv(257)
        if self.server.answer is not None:
            client.sendall(self.server.answer)
            client.recv(1)
            return
        client.sendall(b"\5\0")
        assert client.recv(262) == b"\5\1\0\1\x7f\0\0\1" + self.server.port.to_bytes(2)
        self.server.connections += 1
        with socket.create_connection(("127.0.0.1", self.server.port)) as target:
            client.sendall(b"\5\0\0\1" + bytes(6))
            other = {client: target, target: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
