"""The cells of a staff list, as text, whether it was saved as CSV or as a workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from portico.errors import InputError, LimitError
from portico.text import WESTERN, decode, read_bytes

MAX_BYTES = 20_000_000  # 100,000 people take half of this
MAX_UNPACKED = 200_000_000  # bytes of a workbook's XML; 100,000 rows of 20 columns take half of this
_MOST_COLUMNS = 500
_MOST_ROWS = 1_048_576  # Excel's own limit
_EXACT = 1e15  # a spreadsheet keeps 15 digits of a number
_LATIN = {WESTERN: "Western Europe", "cp1250": "Central Europe", "cp1254": "Turkey", "cp1257": "the Baltic"}
_SAY_ENCODING = 'save it as "CSV UTF-8" or .xlsx, or name its code page'
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNREAD_WORKBOOK = (
    'is not a workbook that Portico reads; save it as .xlsx with no password, or as "CSV UTF-8"'
)


@dataclass(frozen=True, slots=True)
class Sheet:
    """A workbook's sheet, or one way of splitting a CSV file."""

    title: str | None  # None for CSV
    lines: Iterator[list[str]]
    guessed_encoding: bool = False  # its text is Windows-1252 only for want of knowing better


def read_sheets(file: Path, encoding: str | None) -> list[Sheet]:
    """Errors read on from the file's name. `encoding` is the code page of a file that is not Unicode."""
    data = read_bytes(file, MAX_BYTES)
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _workbook(data)
    try:
        text, is_unicode = decode(data, encoding or WESTERN)
    except InputError as error:
        raise InputError(f"{error}, or name its code page with --encoding") from None
    return [Sheet(None, _split(text, separator), not (is_unicode or encoding)) for separator in ",;\t|"]


def check_encoding(text: str, row: int) -> None:
    """For text that was read as Windows-1252 on a guess: the same bytes are Dvořák or Dvoøák."""
    data = text.encode(WESTERN)
    readings = {code_page: data.decode(code_page, "replace") for code_page in _LATIN}
    # DOS and old Macs put their accented letters where Windows has punctuation.
    has_odd_sign = re.search(r"[^\w\x00-\x7f\xa0’–]|[a-z][’–][a-z]", text)
    if has_odd_sign or len(set(readings.values())) > 1:
        choices = "; ".join(f"--encoding {page} ({_LATIN[page]}) gives {readings[page]}" for page in _LATIN)
        raise InputError(
            f"does not say how its letters are encoded, and row {row} can be read in several ways. "
            f"Nothing was stored: {_SAY_ENCODING}. {choices}. For Cyrillic it is cp1251"
        )


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)


def _workbook(data: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it skips
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED:
            raise LimitError(f"unpacks to more than the limit of {MAX_UNPACKED / 1e6:g} MB")
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except LimitError:
        raise
    except Exception as error:  # each part of a workbook has its own errors
        raise InputError(_UNREAD_WORKBOOK) from error
    return [Sheet(sheet.title, _lines(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _lines(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state too small a size
    try:
        for _, cells in zip(range(_MOST_ROWS), sheet.iter_rows(), strict=False):
            yield [_text(cell) for cell in cells[:_MOST_COLUMNS]]
    except Exception as error:
        raise InputError("is damaged or cut short") from error


def _text(cell: Any) -> str:
    """As the spreadsheet shows it, but a date as 2027-12-31."""
    value = cell.value
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) >= _EXACT:
            return f"{value:E}"
        if value == int(value):  # 417 in the format 00000 is the id 00417
            return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)
