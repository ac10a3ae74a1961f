"""Reading a staff list as spreadsheets save it."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from portico.enrolment.columns import NAME_PARTS, find_columns, listed
from portico.enrolment.sheets import Sheet, check_encoding, read_sheets
from portico.errors import InputError
from portico.store.people import Details
from portico.store.values import normalised

_MOST_TITLE_ROWS = 30
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y")
_FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet counts
    external_id: str
    name: str
    photo: str = ""
    details: Details = field(default_factory=Details)
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class _Table:
    sheet: Sheet  # read up to the header
    number: int  # of the header's row
    header: list[str]
    columns: dict[str, int]


def read_roster(
    file: Path,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> list[Row]:
    """`encoding` is the code page of a file that is not Unicode, and `columns` gives fields' headings."""
    try:
        table = _only_table(_sheets_called(sheet, read_sheets(file, encoding)), columns or {})
        return _without_repeats(list(_rows(table)))
    except (InputError, csv.Error) as error:
        cause = error if isinstance(error, InputError) else f"is not valid CSV: {error}"
        raise InputError(f"{file} {cause}") from error


def _sheets_called(title: str | None, sheets: list[Sheet]) -> list[Sheet]:
    if title is None:
        return sheets
    if called := [sheet for sheet in sheets if (sheet.title or "").casefold() == title.casefold()]:
        return called
    titles = listed([sheet.title or "" for sheet in sheets])
    raise InputError(f'has no sheet "{title}"' + (f"; its sheets are {titles}" if titles else ""))


def _only_table(sheets: list[Sheet], chosen: Mapping[str, str]) -> _Table:
    """The header tells which separator or sheet is in use, and where the title rows end."""
    tables, widest = [], list[str]()
    for sheet in sheets:
        with suppress(csv.Error):
            for number, line in enumerate(islice(sheet.lines, _MOST_TITLE_ROWS), 1):
                if columns := find_columns(line, chosen):
                    tables.append(_Table(sheet, number, line, columns))
                    break
                widest = max(widest, [cell for cell in line if cell.strip()], key=len)
    if not tables:
        raise InputError(
            "needs a header row with the columns id and name (or first name and last name). For other "
            'headings, add --column "id=HEADING" and --column "name=HEADING"'
            + (f". It has {listed(widest)[:300]}" if widest else "")
        )
    if tables[1:] and tables[0].sheet.title:
        titles = listed([table.sheet.title or "" for table in tables])
        raise InputError(f"has staff lists on several sheets: {titles}; choose one with --sheet")
    return tables[0]


def _rows(table: _Table) -> Iterator[Row]:
    for number, line in enumerate(table.sheet.lines, table.number + 1):
        if table.sheet.title is None and "".join(line[len(table.header) :]).strip():
            raise InputError(
                f"has more cells in row {number} than in its header; quote text that holds commas"
            )
        if line == table.header or not any((cells := _named(line, table.columns)).values()):
            continue
        if table.sheet.guessed_encoding:
            for place in table.columns.values():
                check_encoding("".join(line[place : place + 1]), number)
        yield _row(number, cells)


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
        if failed := next((column for column, cell in cells.items() if cell in _FORMULA_ERRORS), None):
            raise InputError(f"the {failed} is {cells[failed]}, from a formula that failed")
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
    if name and cells.keys() >= NAME_PARTS:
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
    if not readings:
        advice = "format that column as dates" if day.isdigit() else "write it as YYYY-MM-DD"
        raise InputError(f"the end date {day} is not a date; {advice}")
    if len(readings) > 1:
        either = " or ".join(f"{one:%Y-%m-%d} for {one.day} {one:%B}" for one in sorted(readings))
        raise InputError(f"the end date {day} can be read in two ways; write {either}")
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
