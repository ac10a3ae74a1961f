"""Questions to a camera that FFmpeg keeps the answers to. None of them logs in."""

import http.client
import re
import socket
import ssl
from urllib.parse import urlsplit

from portico.capture.sources import Source

_TIMEOUT = 5  # seconds: a small camera needs one or two for a TLS handshake
_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}  # FFmpeg's defaults
_FAILURES = (OSError, ValueError, http.client.HTTPException)


def host_is_known(source: Source) -> bool:
    try:
        socket.getaddrinfo(*_endpoint(source))
    except _FAILURES:
        return False
    return True


def certificate(source: Source) -> bytes | None:
    """As DER. None if the camera is away, or speaks no TLS."""
    try:
        with _connect(source, _trusting()) as connection:
            return connection.getpeercert(binary_form=True) if isinstance(connection, ssl.SSLSocket) else None
    except _FAILURES:
        return None


def certificate_fault(source: Source) -> str | None:
    """Why `tls_verify` would refuse the camera, if it would."""
    try:
        context = _verifying(source)
    except OSError:
        return "ca_file is missing, or holds no certificate"
    try:
        _connect(source, context).close()
    except ssl.SSLCertVerificationError as error:
        return error.verify_message.rstrip(".")
    except _FAILURES:
        pass
    return None


def digest_algorithm(source: Source) -> str | None:
    """Of the last digest that the camera offers, which is the one that FFmpeg goes by."""
    try:
        url = urlsplit(source.addresses[0])
        host, path = url.netloc.rpartition("@")[2], url.path
        request = (
            f"DESCRIBE {url.scheme}://{host}{path} RTSP/1.0\r\nCSeq: 1"
            if source.kind == "rtsp"
            else f"GET {path or '/'} HTTP/1.1\r\nHost: {host}"
        )
        tls = _verifying(source) if source.verified else _trusting()  # some cameras' paths hold a password
        with _connect(source, tls) as connection, connection.makefile("rb") as reply:
            connection.sendall(f"{request}\r\n\r\n".encode())
            reply.readline(1024)
            offers = http.client.parse_headers(reply).get_all("WWW-Authenticate", [])
    except _FAILURES:
        return None
    digests = [offer for offer in offers if offer.lower().startswith("digest ")]
    named = re.search(r'algorithm="?([\w-]{1,20})', digests[-1], re.IGNORECASE) if digests else None
    return named[1].upper() if named else None


def _verifying(source: Source) -> ssl.SSLContext:
    context, authority = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), source.camera.ffmpeg_options.get("ca_file")
    context.load_verify_locations(authority) if authority else context.load_default_certs()
    return context


def _trusting() -> ssl.SSLContext:
    """Takes any certificate, and the short keys of old cameras, as FFmpeg does."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context


def _connect(source: Source, tls: ssl.SSLContext) -> socket.socket:
    host, port = _endpoint(source)
    connection = socket.create_connection((host, port), _TIMEOUT)
    return tls.wrap_socket(connection, server_hostname=host) if source.encrypted else connection


def _endpoint(source: Source) -> tuple[str, int]:
    url = urlsplit(source.shown)
    return url.hostname or "", url.port or _PORTS[url.scheme]
