"""Staff lists as workbooks."""

import zipfile
from datetime import UTC, date, datetime

import pytest
from openpyxl import Workbook

from portico.enrolment import sheets
from portico.enrolment.roster import read_roster
from portico.errors import InputError

HEADER = ["Employee ID", "Name", "End date", "Active"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "staff.xlsx"


def workbook(**lines_by_title):
    book = Workbook()
    book.remove(book.active)
    for title, lines in lines_by_title.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    return book


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), datetime(1904, 1, 1)], ids=["Windows", "Mac"])  # noqa: DTZ001
def test_cells_are_read_as_the_spreadsheet_shows_them(file, epoch):
    lines = [["Staff, March"], [], HEADER, [417, "Jiří Dvořák", date(2031, 4, 3), True, "a remark"], []]
    book = workbook(Notes=[["Read me"]], Staff=[*lines, ["0018", "Ada", None, "No"], [19.0, "Bo"]])
    book.epoch = epoch
    book["Staff"]["A4"].number_format = "00000"
    book["Staff"]["C4"].number_format = "mm/dd/yyyy"
    book.save(file)
    assert [(row.number, row.external_id, row.name, row.details) for row in read_roster(file)] == [
        (
            4,
            "00417",
            "Jiří Dvořák",
            {"active": True, "active_until": datetime(2031, 4, 3, 23, 59, 59, tzinfo=UTC)},
        ),
        (6, "0018", "Ada", {"active": False, "active_until": None}),
        (7, "19", "Bo", {"active_until": None}),
    ]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ([12345678901234567890, "Ada"], "shortened the id"),
        ([1, "#N/A"], "a formula that failed"),
        ([1, "Ada", 47941], "format that column as dates"),
    ],
)
def test_a_cell_that_has_lost_its_value_refuses_its_row(file, line, problem):
    workbook(Staff=[HEADER, line]).save(file)
    assert problem in read_roster(file)[0].problem


def test_of_several_lists_the_user_chooses_and_a_hidden_one_does_not_count(file):
    book = workbook(Leavers=[HEADER, [1, "Ada"]], Staff=[HEADER, [2, "Bo"]])
    book.save(file)
    with pytest.raises(InputError, match='"Leavers", "Staff"; choose one with --sheet'):
        read_roster(file)
    with pytest.raises(InputError, match='its sheets are "Leavers", "Staff"'):
        read_roster(file, sheet="Guests")
    assert read_roster(file, sheet="leavers")[0].name == "Ada"
    book["Leavers"].sheet_state, book.active = "hidden", 1
    book.save(file)
    assert read_roster(file)[0].name == "Bo"


def test_other_and_damaged_workbooks_say_how_to_save_them(file):
    workbook(Staff=[HEADER]).save(file)
    cut = file.read_bytes()[:2000]
    with zipfile.ZipFile(file, "w") as open_document:
        open_document.writestr("content.xml", "")
    for content in (file.read_bytes(), cut, b"\xd0\xcf\x11\xe0" + bytes(500)):
        file.write_bytes(content)
        with pytest.raises(InputError, match=r"save it as \.xlsx"):
            read_roster(file)


def test_a_workbook_that_unpacks_to_too_much_is_refused(file, monkeypatch):
    workbook(Staff=[HEADER, [1, "Ada"]]).save(file)
    monkeypatch.setattr(sheets, "MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read_roster(file)
