"""Users' text: reading it from their files, and showing it without letting it act."""

import re
from pathlib import Path

from portico.errors import InputError, LimitError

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
    """Reads what editors and spreadsheets save: UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    readings = from_bytes(read_bytes(file, limit), cp_isolation=["utf_8", "utf_16", "cp1252"])
    if not readings:
        raise InputError("is not text in an encoding that Portico reads; save it as UTF-8")
    # Its own ranking, by language, can put garbled Windows-1252 above valid UTF-8.
    return str(min(readings, key=lambda reading: reading.encoding == "cp1252"))
