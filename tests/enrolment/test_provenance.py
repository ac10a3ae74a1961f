"""Enrolling a folder again undoes no erasure, renaming or removal."""

from pathlib import Path

import pytest

from tests.support.photos import write

pytestmark = pytest.mark.usefixtures("sift")
on_sqlite = pytest.mark.parametrize("any_store", ["sqlite"], indirect=True)


def results(outcome):
    return {record["name"]: record["result"] for record in outcome.records}


@pytest.fixture
def ada(portico, any_store):
    write(Path("staff/Ada/a.png"), 0)
    write(Path("staff/Bo.png"), 1)
    assert portico("enroll", "staff").status == 0
    return any_store.people.find("Ada")


def test_an_erased_person_comes_back_only_with_revive_whatever_the_folder_is_called(portico, any_store, ada):
    any_store.erase(ada.id, by="test")
    write(Path("staff/Ada/new.png"), 0, shot=1)
    Path("staff/Ada").rename("staff/Ada King")
    outcome = portico("enroll", "staff")
    assert (outcome.status, results(outcome)) == (1, {"Ada King": "refused", "Bo": "unchanged"})
    assert "Ada King: was erased; --revive" in outcome.err
    Path("staff.csv").write_text("id,name\n7,Ada King\n")
    assert results(portico("enroll", "staff", "--roster", "staff.csv")) == {"Ada King": "refused"}
    assert results(portico("enroll", "--name", "Eve", "staff/Ada King/a.png")) == {"Eve": "refused"}
    assert any_store.people.count() == 1
    assert results(portico("enroll", "staff", "--revive"))["Ada King"] == "created"
    assert portico("enroll", "staff").status == 0


@on_sqlite
def test_an_erased_person_s_photo_is_added_to_nobody_else(portico, any_store, ada):
    any_store.erase(ada.id, by="test")
    assert "somebody who was erased" in portico("enroll", "--name", "Bo", "staff/Ada/a.png").err
    assert any_store.people.find("Bo").photo_count == 1


def test_a_photo_that_was_removed_before_the_erasure_revives_nobody(portico, any_store, ada):
    any_store.photos.remove(ada.photo_id, by="test")
    any_store.erase(ada.id, by="test")
    assert results(portico("enroll", "staff"))["Ada"] == "refused"


@pytest.mark.parametrize("flags", [[], ["--dry-run"]], ids=str)
@on_sqlite
def test_somebody_who_was_renamed_and_deactivated_stays_so(portico, any_store, ada, flags):
    ada = any_store.people.update(ada.id, name="Ada King", active=False, by="test")
    outcome = portico("enroll", "staff", *flags)
    assert (outcome.status, results(outcome)) == (0, {"Ada King": "unchanged", "Bo": "unchanged"})
    assert "The photos of Ada are enrolled as Ada King" in outcome.err
    assert (outcome.records[0]["id"], any_store.people.get(ada.id), any_store.people.count()) == (
        ada.id,
        ada,
        2,
    )


@on_sqlite
def test_a_new_photo_in_a_renamed_person_s_folder_makes_no_second_person(portico, any_store, ada):
    any_store.people.update(ada.id, name="Ada King", active=False, by="test")
    write(Path("staff/Ada/unlike.png"), 5)
    outcome = portico("enroll", "staff")
    assert (results(outcome)["Ada"], any_store.people.count()) == ("refused", 2)
    assert "a photo that Ada King was enrolled from" in outcome.err


@on_sqlite
def test_a_file_is_known_even_where_its_face_would_not_be(portico, any_store, ada):
    any_store.people.update(ada.id, threshold=1e6, by="test")
    (record,) = portico("enroll", "--name", "Eve", "staff/Ada/a.png").records
    assert (record["result"], record["photos"][0]["resembles"]["person_id"]) == ("refused", ada.id)


@on_sqlite
def test_a_copy_of_somebody_s_photo_under_another_name_is_not_taken_for_a_renaming(portico, ada):
    write(Path("staff/Eve.png"), 0)
    assert results(portico("enroll", "staff"))["Eve"] == "refused"


def test_a_removed_photo_stays_out_until_it_is_confirmed_and_may_move_to_somebody_else(
    portico, any_store, ada
):
    any_store.photos.remove(ada.photo_id, by="test")
    assert "was enrolled and then removed; --confirm" in portico("enroll", "staff").err
    assert any_store.people.get(ada.id).photo_count == 0
    assert portico("enroll", "staff", "--confirm", "staff/Ada/a.png").status == 0
    any_store.photos.remove(any_store.people.get(ada.id).photo_id, by="test")
    Path("staff/Ada").rename("staff/Bo")
    assert (portico("enroll", "staff").status, any_store.people.find("Bo").photo_count) == (0, 2)
