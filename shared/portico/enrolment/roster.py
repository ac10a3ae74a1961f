"""Reading a staff list as spreadsheets save it."""

import csv
import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from portico.errors import InputError
from portico.store.people import Details
from portico.store.values import normalised
from portico.text import WESTERN, decode, read_bytes

log = logging.getLogger(__name__)

MAX_BYTES = 20_000_000  # 100,000 people take half of this
_MOST_TITLE_ROWS = 30
# Matched against a heading's letters in lower case. Where several columns fit, the earlier pattern wins.
_HEADINGS = {
    "id": ("externalid", "(employee|staff|personnel|person|student|member|badge)(id|number|no)", "id"),
    "full name": ("(full|display|employee|staff|person|student|member)name",),
    "name": ("name",),
    "first name": ("firstname|givenname|forename",),
    "last name": ("lastname|familyname|surname",),
    "photo": ("(photo|picture|image)(file|filename|path)?", "file(name)?"),
    "consent": ("consent(note)?",),
    "active": ("active",),
    "end date": ("enddate|activeuntil|lastday",),
}
_NAME_PARTS = {"first name", "last name"}
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y")
# What Polish letters and whole Cyrillic, Greek or Hebrew words become in Windows-1252.
_GARBLED = re.compile("[£¥³¹¯¿¼¾×÷]|[À-ÿ]{4}")
_SAY_ENCODING = 'save it as "CSV UTF-8", or give --encoding, such as cp1250 for Central Europe'
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet counts
    external_id: str
    name: str
    photo: str = ""
    details: Details = field(default_factory=Details)
    problem: str | None = None


def read_roster(file: Path, encoding: str | None = None) -> list[Row]:
    """`encoding` is the code page of a file that is not Unicode."""
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f'{file} is a workbook; save it as "CSV UTF-8"')
    try:
        text, is_unicode = decode(read_bytes(file, MAX_BYTES), encoding or WESTERN)
        columns, lines = _table(text)
        cells = ((number, _named(line, columns)) for number, line in lines)
        rows = [_row(number, named) for number, named in cells if any(named.values())]
    except (InputError, csv.Error) as error:
        cause = error if isinstance(error, InputError) else f"is not valid CSV: {error}"
        raise InputError(f"{file} {cause}") from error
    if not (is_unicode or encoding):
        _check_western(file, rows)
    return _without_repeats(rows)


def _check_western(file: Path, rows: list[Row]) -> None:
    """A file does not say which code page it is in: the same bytes are Dvořák or Dvoøák."""
    accented = [row for row in rows if not row.name.isascii()]
    if row := next((row for row in accented if _GARBLED.search(row.name)), None):
        raise InputError(f"{file} has {row.name} in row {row.number}, if it is Windows-1252; {_SAY_ENCODING}")
    if accented:
        names = ", ".join(row.name for row in accented[:5])
        log.warning(
            "%s was read as Windows-1252, giving %s. If that is wrong, %s", file, names, _SAY_ENCODING
        )


def _table(text: str) -> tuple[dict[str, int], Iterator[tuple[int, list[str]]]]:
    """The header tells which separator is in use, and where the title rows end."""
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
        )
        lines = enumerate(reader, 1)
        with suppress(csv.Error):
            for _, header in islice(lines, _MOST_TITLE_ROWS):
                columns = _columns(header)
                named = {"full name", "name"} & columns.keys() or columns.keys() >= _NAME_PARTS
                if "id" in columns and named:
                    return columns, _checked(lines, header)
    raise InputError("needs a header row with the columns id and name (or first name and last name)")


def _columns(header: list[str]) -> dict[str, int]:
    words = [re.sub(r"[\W_]", "", heading).lower() for heading in header]
    columns = {}
    for column, patterns in _HEADINGS.items():
        for pattern in reversed(patterns):
            if fits := [place for place, word in enumerate(words) if re.fullmatch(pattern, word)]:
                if len(fits) > 1:
                    raise InputError(
                        f"has {len(fits)} columns that could be the {column}; rename all but one"
                    )
                columns[column] = fits[0]
    return columns


def _checked(lines: Iterator[tuple[int, list[str]]], header: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        if "".join(line[len(header) :]).strip():
            raise InputError(
                f"has more cells in row {number} than in its header; quote text that holds commas"
            )
        if line != header:
            yield number, line


def _named(line: list[str], columns: dict[str, int]) -> dict[str, str]:
    return {column: normalised(line[place]) if place < len(line) else "" for column, place in columns.items()}


def _row(number: int, cells: dict[str, str]) -> Row:
    # ="00417" and '00417 are how people keep leading zeros in a spreadsheet.
    external_id = re.sub(r"""^="(.*)"$|^'(\d+)$""", r"\1\2", cells["id"])
    name = _full_name(cells)
    row = Row(number, external_id, name, cells.get("photo", ""))
    try:
        if not external_id or not name:
            raise InputError(f"the {'name' if external_id else 'id'} is missing")
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", external_id):
            raise InputError(f"a spreadsheet shortened the id to {external_id}; format that column as text")
        return replace(row, details=_details(cells))
    except InputError as error:
        return replace(row, problem=str(error))


def _full_name(cells: dict[str, str]) -> str:
    """Beside just one of the first and last name, a plain name is the other, unless it holds both."""
    if full := cells.get("full name"):
        return full
    first, name, last = (cells.get(column, "") for column in ("first name", "name", "last name"))
    if name and cells.keys() >= _NAME_PARTS:
        return name
    words = set(re.findall(r"\w+", name.casefold()))
    first, last = (
        "" if set(re.findall(r"\w+", part.casefold())) <= words else part for part in (first, last)
    )
    return normalised(f"{first} {name} {last}")


def _details(cells: dict[str, str]) -> Details:
    details = Details()
    if consent := cells.get("consent"):
        details["consent"] = consent
    if active := cells.get("active", "").lower():
        if active not in _YES + _NO:
            raise InputError(f"active is {cells['active']}; write yes or no")
        details["active"] = active in _YES
    if "end date" in cells:
        details["active_until"] = _end_of(cells["end date"]) if cells["end date"] else None
    return details


def _end_of(day: str) -> datetime:
    readings = set()
    for layout in _DATES:
        with suppress(ValueError):
            readings.add(datetime.strptime(re.sub(r"[ T]0?0:00(:00)?$", "", day), layout).replace(tzinfo=UTC))
    if len(readings) != 1:
        fault = "can be read in two ways" if readings else "is not a date"
        raise InputError(f"the end date {day} {fault}; write it as 2027-12-31")
    return readings.pop() + timedelta(days=1, seconds=-1)


def _without_repeats(rows: list[Row]) -> list[Row]:
    """A row that is given twice counts once. Rows that give one id to different people are all refused."""
    by_id: dict[str, dict[tuple[str, ...], Row]] = defaultdict(dict)
    for row in rows:
        by_id[row.external_id or f"\0{row.number}"].setdefault((row.name, row.photo, repr(row.details)), row)
    kept = []
    for versions in by_id.values():
        numbers = ", ".join(str(row.number) for row in islice(versions.values(), 5))
        clash = f"rows {numbers} have the same id, and differ" if len(versions) > 1 else None
        kept += [replace(row, problem=row.problem or clash) for row in versions.values()]
    return sorted(kept, key=lambda row: row.number)
