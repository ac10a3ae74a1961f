from datetime import UTC, datetime

import pytest

from portico.enrolment.roster import read_roster
from portico.errors import InputError

CLEAN = "id,name\n00417,José Müller\n18,Ada\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", columns=None):
        (tmp_path / "staff.csv").write_bytes(text.encode(encoding))
        return read_roster(tmp_path / "staff.csv", columns=columns)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", ";"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        ("sep=;\nStaff list;\n;\n" + CLEAN.replace(",", ";") + ";\n\n", "utf-8"),
        ('Team, Full Name ,Employee No.\n"Doors, east", Jose\u0301  Müller,="00417"\n,Ada,18', "utf-8"),
        ("Surname,First name,external_id\nMüller,José,'00417\n,Ada,18\n", "utf-8"),
        ("id,Name,Surname\n00417,José,Müller\n18,Ada,\n", "utf-8"),
        ("id,Name,First name\n00417,Müller,José\n18,,Ada\n", "utf-8"),
        ("id,Full name,First name\n00417,José Müller,Pepe\n18,Ada,Ada\n", "utf-8"),
        ("id,Name,Surname\n00417,José Müller,MÜLLER\n18,Ada,\n", "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(read, text, encoding):
    rows = [(row.external_id, row.name, row.problem) for row in read(text, encoding)]
    assert rows == [("00417", "José Müller", None), ("18", "Ada", None)]


@pytest.mark.parametrize("day", ["2031-02-13", "13.02.2031", "2/13/2031", "13/02/2031 00:00", "13-Feb-31"])
def test_an_end_date_includes_its_day(read, day):
    (row,) = read(f"id,name,end date,active\n1,Ada,{day},TRUE")
    assert row.details == {"active": True, "active_until": datetime(2031, 2, 13, 23, 59, 59, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (",Bo,,", "id is missing"),
        ("2,,,", "name is missing"),
        ("1.23E+11,Bo,,", "shortened the id"),
        ("2,Bo,01/02/2031,", "write 2031-01-02 for 2 January or 2031-02-01 for 1 February"),
        ("2,Bo,,perhaps", "yes or no"),
        ("2,Bo,,\n2,Cy,,", "rows 3, 4 have the same id"),
    ],
)
def test_a_doubtful_row_names_its_fault_and_spares_the_others(read, line, problem):
    first, *doubtful = read(f"id,name,end date,active\n1,Ada,,\n{line}")
    assert first.problem is None
    assert doubtful[0].number == 3
    assert all(problem in row.problem for row in doubtful)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,Ada\n", "header row"),
        ("Nr;Mitarbeiter\n1;Ada\n", '--column .* It has "Nr", "Mitarbeiter"'),
        ("id,name,Name\n1,a,b", "2 columns"),
        ("id,name\n1,Lovelace, Ada", "row 2"),
        ('id,name\n1,"Ada\n2,Bo\n', "not valid CSV"),
    ],
)
def test_a_list_that_cannot_be_trusted_is_refused_whole(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("name", "code_page"),
    [
        ("Jiří Dvořák", "cp1250"),
        ("Šťastný", "cp1250"),
        ("Łukasz Żółć", "cp1250"),
        ("Győző", "cp1250"),
        ("Иван Петров", "cp1251"),
        ("Søren Muñoz", "cp1252"),
        ("Νίκος Παππάς", "cp1253"),
        ("Ayşe Yılmaz", "cp1254"),
        ("Eglė", "cp1257"),
        ("José", "cp850"),
        ("García", "mac_roman"),
    ],
)
def test_a_code_page_that_is_in_doubt_is_refused_until_it_is_named(read, tmp_path, name, code_page):
    with pytest.raises(InputError, match="--encoding"):
        read(f"id,name\n1,Ada\n2,{name}\n", code_page)
    assert read_roster(tmp_path / "staff.csv", code_page)[1].name == name


def test_the_refusal_shows_what_each_code_page_gives_for_any_cell_that_is_used(read):
    with pytest.raises(InputError, match=r"row 2 .* cp1250 \(Central Europe\) gives Jiří podepsal"):
        read("id,name,consent\n1,Ada,Jiří podepsal\n", "cp1250")
    assert read("id,name,team\n1,Jörg O’Brien,Účtárna\n", "cp1250")[0].name == "Jörg O’Brien"


EXPORT = "Employee ID,Badge Number,Display Name,Given,Family,Photo\n7,0042,Lovelace A.,Ada,Lovelace,yes\n"


def test_columns_that_compete_are_named_with_the_way_to_choose(read):
    with pytest.raises(InputError, match=r'"Employee ID", "Badge Number"; .* --column "id=Employee ID"'):
        read(EXPORT)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": "badge number"}, ("0042", "Lovelace A.", "yes")),
        ({"id": "Employee ID", "name": "Given", "photo": ""}, ("7", "Ada", "")),
        ({"id": "Employee ID", "first name": "Given", "last name": "Family"}, ("7", "Ada Lovelace", "yes")),
        ({"photo": "Badge Number"}, ("7", "Lovelace A.", "0042")),
    ],
)
def test_chosen_columns_beat_those_that_would_be_found(read, columns, expected):
    (row,) = read(EXPORT, columns=columns)
    assert (row.external_id, row.name, row.photo) == expected


@pytest.mark.parametrize("columns", [{"id": "Bagde"}, {"id": "Employee ID", "active": "Status"}], ids=str)
def test_a_chosen_column_that_is_missing_lists_those_that_there_are(read, columns):
    with pytest.raises(InputError, match='"Employee ID", "Badge Number", "Display Name"'):
        read(EXPORT, columns=columns)
