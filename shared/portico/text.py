"""Users' text: reading it from their files, and showing it without letting it act."""

import re
from pathlib import Path

from portico.errors import InputError, LimitError

WESTERN = "cp1252"
_UNICODE = ("utf_8", "utf_16")
# Control codes, line separators, the overrides that reorder a line, and undecodable bytes of a file name.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that a terminal or a log shows as it is."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if len(data) > limit:
        raise LimitError(f"is larger than the limit of {limit / 1e6:g} MB")
    return data


def read_text(file: Path, limit: int) -> str:
    """Reads what editors save: UTF-8, UTF-16 or Windows-1252."""
    return decode(read_bytes(file, limit), WESTERN)[0]


def decode(data: bytes, code_page: str) -> tuple[str, bool]:
    """The text, and whether it was Unicode. If not, it was taken to be in `code_page`."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=[*_UNICODE, code_page])
    if not readings:
        raise InputError(f"is not text in UTF-8, UTF-16 or {code_page}; save it as UTF-8")
    # Its own ranking, by language, can put a garbled code page above valid UTF-8.
    reading = max(readings, key=lambda reading: reading.encoding in _UNICODE)
    return str(reading), reading.encoding in _UNICODE
