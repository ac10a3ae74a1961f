"""What enrolment refuses, through the command."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from portico import samples
from tests.support.photos import masked, write

pytestmark = pytest.mark.usefixtures("neural")


def outcomes(outcome):
    return [photo["outcome"] for record in outcome.records for photo in record["photos"]]


@pytest.fixture
def enrol(portico):
    """`enrol("Ada", (person, shot), ...)`, from files named like 7-0.png."""

    def run(name, *photos, flags=()):
        files = [write(Path(f"{person}-{shot}.png"), person, shot) for person, shot in photos]
        return portico("enroll", "--name", name, *files, *flags)

    return run


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda photo: cv2.GaussianBlur(photo, (0, 0), 3), id="blurred"),
        pytest.param(lambda photo: photo * 0.07, id="dark"),
        pytest.param(
            lambda photo: photo / 5 + np.random.default_rng(0).normal(0, 8, photo.shape), id="grainy"
        ),
    ],
)
def test_a_poor_photo_is_refused_even_if_confirmed(portico, store, spoil):
    cv2.imwrite("poor.png", spoil(samples.photos()[7, 0]).clip(0, 255).astype(np.uint8))
    outcome = portico("enroll", "--name", "Bo", "poor.png", "--confirm", "poor.png")
    assert (outcome.status, store.people.count()) == (1, 0)
    assert "poor.png is too blurred, dark or grainy" in outcome.err


def test_a_masked_face_is_refused(portico):
    masked(7).save("masked.png")
    outcome = portico("enroll", "--name", "Bo", write(Path("plain.png"), 7), "masked.png")
    photos = [(photo["outcome"], photo["partly_hidden"]) for photo in outcome.records[0]["photos"]]
    assert (outcome.status, photos) == (1, [("added", False), ("refused", True)])
    assert "masked.png shows a masked or partly hidden face" in outcome.err


@pytest.mark.parametrize("place", range(3))
def test_the_odd_one_out_is_refused_wherever_it_stands(enrol, place):
    photos = [(7, 0), (7, 4)]
    photos.insert(place, (20, 0))
    outcome = enrol("Bo", *photos)
    assert outcomes(outcome) == ["refused" if number == place else "added" for number in range(3)]
    assert (outcome.status, outcome.records[0]["strays"]) == (1, ["20-0.png"])


def test_where_two_disagree_and_nothing_decides_both_are_refused(enrol, store):
    outcome = enrol("Bo", (7, 0), (20, 0))
    assert (outcomes(outcome), store.people.count()) == (["refused", "refused"], 0)
    assert "nothing says which" in outcome.err


def test_a_stored_photo_decides_between_two_new_ones(enrol):
    enrol("Bo", (7, 0))
    assert outcomes(enrol("Bo", (20, 0), (7, 4))) == ["refused", "added"]


def test_a_stored_photo_that_is_outnumbered_stays_and_is_blamed(enrol, store):
    enrol("Bo", (20, 0))
    outcome = enrol("Bo", (7, 0), (7, 4))
    assert (outcomes(outcome), store.people.find("Bo").photo_count) == (["refused", "refused"], 1)
    assert "a stored one does not" in outcome.err


@pytest.mark.parametrize("change", [[], ["--inactive"], ["--until", "2020-01-01"]], ids=str)
def test_a_face_that_is_already_somebody_elses_is_refused(portico, enrol, store, change):
    enrol("Ada", (7, 0))
    assert not change or portico("edit", "Ada", *change).status == 0
    outcome = enrol("Cy", (7, 4))
    assert (outcome.status, store.people.count()) == (1, 1)
    assert outcome.records[0]["photos"][0]["resembles"]["person"] == "Ada"
    assert "already enrolled as Ada" in outcome.err
    assert "--confirm" in outcome.err


@pytest.mark.parametrize("flags", [[], ["--dry-run"]], ids=str)
def test_one_face_under_two_names_in_one_folder_goes_to_the_first(portico, flags):
    for name, person, shot in [("Ada", 7, 0), ("Bo", 20, 0), ("Cy", 7, 4)]:
        write(Path(f"staff/{name}.png"), person, shot)
    outcome = portico("enroll", "staff", *flags)
    assert outcomes(outcome) == ["added", "added", "refused"]
    ada, _, cy = outcome.records
    assert (cy["photos"][0]["resembles"]["person_id"], ada["id"] is None) == (ada["id"], bool(flags))


def test_a_confirmation_covers_one_photo_however_its_path_is_spelt_and_is_audited(portico, enrol, tmp_path):
    enrol("Ada", (7, 0))
    assert outcomes(enrol("Twin", (7, 4), (7, 2), flags=["--confirm", tmp_path / "7-4.png"])) == [
        "added",
        "refused",
    ]
    assert outcomes(enrol("Ada", (20, 0), flags=["--confirm", "./20-0.png"])) == ["added"]
    assert [entry["action"] for entry in portico("audit").records].count("photo.confirmed") == 2


def test_confirming_a_photo_that_is_not_being_enrolled_is_a_mistake(enrol, store):
    outcome = enrol("Ada", (7, 0), flags=["--confirm", "other.png"])
    assert (outcome.status, store.people.count()) == (2, 0)


def test_a_confirmed_photo_decides_against_one_that_is_unlike_it(enrol):
    assert outcomes(enrol("Bo", (7, 0), (20, 0), flags=["--confirm", "7-0.png"])) == ["added", "refused"]


def test_a_copy_of_a_photo_is_no_second_vote(portico):
    files = [write(Path(name), person) for name, person in [("a.png", 7), ("x.png", 20), ("copy.png", 20)]]
    assert outcomes(portico("enroll", "--name", "Bo", *files)) == ["refused"] * 3


def test_photos_that_are_refused_as_somebody_elses_still_outvote_the_odd_one(enrol, store):
    enrol("Ada", (7, 0))
    assert (outcomes(enrol("Ada L", (7, 2), (7, 4), (20, 0))), store.people.count()) == (["refused"] * 3, 1)
