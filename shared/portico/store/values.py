"""Ids, times and text, in the form in which they are stored."""

import secrets
import unicodedata
from datetime import UTC, datetime

from portico.errors import InputError, LimitError

MAX_NAME = 200  # characters; also for external ids and token holders
MAX_NOTE = 2000


def new_id() -> str:
    return secrets.token_hex(8)


def now() -> datetime:
    return datetime.now(UTC)


def iso(time: datetime) -> str:
    """As events give it: 2027-01-02T09:00:01.200Z."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def normalised(text: str) -> str:
    """One spelling for text that reads the same: composed, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def clean_note(text: str, what: str, longest: int = MAX_NOTE) -> str:
    text = normalised(text)
    if len(text) > longest:
        raise LimitError(f"the {what} is longer than {longest} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise InputError(f"the {what} {text!r} holds a control character or bytes that are not text")
    return text


def clean_name(text: str, what: str = "name") -> str:
    if not (name := clean_note(text, what, MAX_NAME)):
        raise InputError(f"the {what} is empty")
    return name
