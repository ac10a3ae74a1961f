"""What the commands that read and write records have in common."""

from contextlib import suppress
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

import typer

from portico.errors import SettingsError
from portico.store.values import iso

Who = Annotated[str, typer.Argument(metavar="WHO", help="A person's id, external id or name.")]


def as_record(value: Any) -> dict[str, Any]:
    """A dataclass as JSON."""
    return {key: iso(item) if isinstance(item, datetime) else item for key, item in asdict(value).items()}


def local_time(text: str | None) -> str | None:
    """A record's time, for a table."""
    return text and f"{datetime.fromisoformat(text).astimezone():%Y-%m-%d %H:%M:%S}"


def parse_time(text: str) -> datetime:
    """Local time, unless it names its zone."""
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise SettingsError(f"{text!r} is not a time like 2027-01-31 or 2027-01-31T09:30") from None


def parse_end(text: str) -> datetime:
    """A date alone lasts to the end of that day."""
    with suppress(ValueError, OverflowError):
        return datetime.combine(date.fromisoformat(text) + timedelta(days=1), time()).astimezone()
    return parse_time(text)
