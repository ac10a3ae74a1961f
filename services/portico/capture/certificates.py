"""Cameras sign their own certificates, so the first one seen is remembered, and a change is reported."""

import hashlib
import logging
import threading
import time
from pathlib import Path
from urllib.parse import quote

from portico.capture.probing import certificate
from portico.capture.sources import Source

_REPORTED_FOR = 7 * 24 * 3600  # seconds, so that neither a restart nor `doctor` swallows the report
_FILES = threading.Lock()  # a recorder's cameras share one certificate

log = logging.getLogger(__name__)


def certificate_advice(source: Source, home: Path) -> list[str]:
    """Where `tls_verify` is set, an authority vouches for each new certificate, and nothing is kept."""
    if not source.encrypted or source.verified or not (shown := certificate(source)):
        return []
    fingerprint = hashlib.sha256(shown).digest().hex(":").upper()
    file = home / "certificates" / quote(source.shown.lower(), safe="")
    try:
        with _FILES:
            changed_at = _remember(file, fingerprint)
    except OSError as error:
        log.warning("the certificate of %s cannot be kept in %s: %s", source.name, home, error.strerror)
        return []
    if changed_at is None or time.time() - changed_at > _REPORTED_FOR:
        return []
    day = time.strftime("%Y-%m-%d", time.localtime(changed_at))
    return [
        f"The certificate of {source.shown} changed on {day}. "
        "Unless the camera was reset or replaced, somebody may be posing as it: compare the SHA-256 "
        f"fingerprint on its own page with {fingerprint}."
    ]


def _remember(file: Path, fingerprint: str) -> float | None:
    """When it last changed, if ever. The file lists the latest two, and is written only on a change."""
    known = file.read_text("ascii", "replace").split() if file.exists() else []
    if known[-1:] != [fingerprint]:
        known = [*known[-1:], fingerprint]
        file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.parent.mkdir(exist_ok=True)
        file.write_text("\n".join(known) + "\n")
    return file.stat().st_mtime if len(known) > 1 else None
