from pathlib import Path

import pytest

from portico import samples
from tests.support.photos import saved, scene, write

pytestmark = pytest.mark.usefixtures("sift")


def results(outcome):
    return {record["name"]: record["result"] for record in outcome.records}


def test_subfolders_and_loose_photos_both_name_people(portico, store):
    write(Path("staff/Jose\u0301 김/2019/old.PNG"), 0)
    write(Path("staff/José 김.png"), 0, shot=1)
    write(Path("staff/[b]Ada L.png"), 1)
    Path("staff/._Ada.png").write_bytes(b"resource fork")
    outcome = portico("enroll", "staff")
    assert (outcome.status, results(outcome)) == (0, {"José 김": "created", "[b]Ada L": "created"})
    assert store.people.find("José 김").photo_count == 2


def test_many_people_keep_their_own_photos_and_enrolling_twice_adds_nothing(portico, store, tmp_path):
    folder = samples.write_photos(tmp_path / "staff", range(27))  # several threads, and two batches
    assert set(results(portico("enroll", folder)).values()) == {"created"}
    head = store.events.head()
    assert set(results(portico("enroll", folder)).values()) == {"unchanged"}
    assert store.events.head() == head
    named = portico("identify", folder).records
    assert [record["candidates"][0]["person"] for record in named] == list(map(samples.name, range(27)))


def test_bad_photos_stop_nothing_are_listed_last_and_leave_nobody_behind(portico, store):
    write(Path("staff/Ada/good.png"), 0)
    Path("staff/Ada/bad.jpg").write_bytes(b"not a photo")
    Path("staff/Wall.png").write_bytes(saved(scene()))
    outcome = portico("enroll", "staff")
    assert (outcome.status, results(outcome)) == (1, {"Ada": "created", "Wall": "refused"})
    assert outcome.err.splitlines()[-2:] == [
        "Refused: staff/Ada/bad.jpg is not a photo in a format that Portico reads",
        "Refused: staff/Wall.png shows no face",
    ]
    assert store.people.count() == 1


def test_a_shared_name_is_not_guessed_at(portico):
    for person in (0, 1):
        portico("enroll", "--name", "Ada", "--external-id", person + 1, write(Path(f"{person}.png"), person))
    assert "2 people have this name" in portico("enroll", "--name", "Ada", write(Path("new.png"), 0, 1)).err
    assert results(portico("enroll", "--name", "Ada", "1.png")) == {"Ada": "unchanged"}


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [([], 2, "give a folder"), (["nowhere"], 1, "does not exist"), (["."], 1, "no photos")],
)
def test_nothing_to_enrol_is_one_line(portico, arguments, status, cause):
    outcome = portico("enroll", *arguments)
    assert (outcome.status, outcome.out) == (status, "")
    assert cause in outcome.err.splitlines()[-1]


@pytest.fixture
def with_roster(portico):
    def run(text, *flags):
        Path("staff").mkdir(exist_ok=True)
        Path("staff.csv").write_text(text)
        return portico("enroll", "staff", "--roster", "staff.csv", *flags)

    return run


def test_a_roster_finds_photos_by_id_by_name_or_by_its_photo_column(with_roster):
    files = ["00417/a.png", "18 Ada.png", "bo_lind.png", "IMG_1.png"]
    for person, file in enumerate([*files, "Visitor.png"]):
        write(Path("staff", file), person)
    outcome = with_roster("id,name,photo\n00417,Ada,\n18,Ada,\n19,Bo Lind,\n20,Cy,C:\\x\\img_1.PNG\n21,Di,\n")
    assert outcome.status == 0
    found = [[photo["file"] for photo in record["photos"]] for record in outcome.records]
    assert found == [*([f"staff/{file}"] for file in files), []]
    assert "Visitor" in outcome.err
    assert "row 6, Di has no usable photo" in outcome.err


def test_two_rows_of_one_name_do_not_share_its_photos(with_roster, store):
    write(Path("staff/Ada.png"), 0)
    outcome = with_roster("id,name\n1,Ada\n2,Ada\n")
    assert (outcome.status, store.people.count()) == (1, 0)
    assert "name this row's 2 Ada" in outcome.err


def test_a_dry_run_foretells_each_row_and_stores_nothing(with_roster, store):
    write(Path("staff/3.png"), 0)
    with_roster("id,name\n1,Ada\n2,Bo\n")
    changed, head = "id,name\n1,Ada\n2,Bo Lind\n3,Cy\n,Di\n", store.events.head()
    foretold = with_roster(changed, "--dry-run")
    assert results(foretold) == {"Ada": "unchanged", "Bo Lind": "updated", "Cy": "created", "Di": "refused"}
    assert (store.events.head(), store.people.count()) == (head, 2)
    assert results(with_roster(changed)) == results(foretold)
    assert store.people.by_external_id("2").name == "Bo Lind"


def test_a_roster_gives_ids_to_people_enrolled_from_the_same_photos(portico, with_roster, store):
    portico("enroll", write(Path("staff/Ada.png"), 0))
    assert results(with_roster("id,name\n7,Ada\n")) == {"Ada": "updated"}
    assert store.people.find("Ada").external_id == "7"


def test_lost_zeros_make_no_second_person(with_roster, store):
    with_roster("id,name\n00417,Ada\n")
    assert "may be 00417" in with_roster("id,name\n417,Ada\n").err
    assert "may be 417 as a number" in with_roster("id,name\n417.0,Ada\n").err
    assert store.people.count() == 1


def test_the_erased_come_back_only_when_asked(with_roster, store):
    with_roster("id,name\n007,Ada\n")
    store.erase(store.people.find("Ada").id, by="test")
    assert results(with_roster("id,name\n007,Ada\n")) == {"Ada": "refused"}
    assert results(with_roster("id,name\n7,Ada\n")) == {"Ada": "refused"}
    assert results(with_roster("id,name\n007,Ada\n", "--revive")) == {"Ada": "created"}


def test_a_roster_s_code_page_can_be_named(portico):
    Path("staff.csv").write_text("id;name\n1;Łukasz Żółć\n", "cp1250")
    assert portico("enroll", "--roster", "staff.csv", "--encoding", "polish").status == 2
    outcome = portico("enroll", "--roster", "staff.csv", "--encoding", "Windows-1250")
    assert results(outcome) == {"Łukasz Żółć": "created"}


def test_a_name_typed_without_quotes_enrols_nobody_under_its_first_word(portico, store):
    outcome = portico("enroll", "--name", "Ada", "Lovelace", write(Path("a.png"), 0))
    assert (outcome.status, store.people.count()) == (1, 0)
    assert "quotes" in outcome.err


def test_somebody_whose_picture_is_a_pdf_is_not_left_out_silently(portico, caplog):
    write(Path("staff/Ada.png"), 0)
    Path("staff/Bo.PDF").touch()
    assert results(portico("enroll", "staff")) == {"Ada": "created"}
    assert "Bo.PDF is left out" in caplog.text


def test_a_roster_whose_encoding_is_in_doubt_stores_nobody(portico, store):
    Path("staff.csv").write_text("id;name\n1;Ada\n2;Jiří Dvořák\n", "cp1250")
    outcome = portico("enroll", "--roster", "staff.csv")
    assert (outcome.status, "--encoding cp1250" in outcome.err, store.people.count()) == (1, True, 0)


def test_a_roster_s_columns_can_be_chosen(with_roster):
    export = "Employee ID,Badge Number,Name,Leaves\n7,0042,Ada,\n"
    assert with_roster(export, "--column", "badge=Badge Number").status == 2
    outcome = with_roster(export, "--column", "ID=Badge Number", "--column", "end_date=Leaves")
    assert outcome.records[0]["external_id"] == "0042"


def test_a_row_whose_only_photo_is_refused_makes_nobody_but_updates_somebody(with_roster, store):
    with_roster("id,name\n1,Ada\n")
    for file in ("1.png", "2.png"):
        Path("staff", file).write_bytes(saved(scene()))
    outcome = with_roster("id,name,active\n1,Ada,no\n2,Bo,yes\n")
    assert (outcome.status, results(outcome)) == (1, {"Ada": "updated", "Bo": "refused"})
    assert store.people.count() == 1
