import numpy as np
import pytest

from portico import samples
from portico.enrolment.passages import UNSEEN_GREY, has_good_face
from portico.enrolment.portrait import as_jpeg, main_face
from portico.store.photos import Origin
from portico.vision.face import cut_face
from tests.support.conditions import aligned
from tests.support.photos import masked, write
from tests.support.records import new_passage


@pytest.fixture
def pictures(sift):
    photo = samples.photos()[2, 0]
    whole = cut_face(photo, main_face(photo, sift.finder)).image
    half = whole.copy()
    half[:, 70:] = UNSEEN_GREY
    return as_jpeg(half), as_jpeg(whole)


def test_a_passage_s_whole_face_enrols_its_walker(portico, store, pictures, tmp_path):
    store.passages.record(passage := new_passage(pictures=pictures))
    assert portico("enroll", "--name", "Ada", "--passage", passage.id).status == 0
    assert store.photos.data(store.people.find("Ada").photo_id) == pictures[1]
    assert portico("identify", write(tmp_path / "a.png", 2)).records[0]["person"] == "Ada"


@pytest.mark.parametrize(("kept", "reason"), [(1, "only part of the face"), (0, "no pictures")])
def test_a_passage_without_a_whole_face_enrols_nobody(portico, store, pictures, kept, reason):
    store.passages.record(passage := new_passage(pictures=pictures[:kept]))
    outcome = portico("enroll", "--name", "Ada", "--passage", passage.id)
    assert (outcome.status, store.people.count()) == (1, 0)
    assert reason in outcome.err


def test_the_passage_becomes_that_persons_and_is_erased_with_them(portico, store, pictures):
    store.passages.record(passage := new_passage(pictures=pictures))
    portico("enroll", "--name", "Ada", "--passage", passage.id)
    ada = store.people.find("Ada")
    assert store.history.get(passage.id).person_id == ada.id
    assert store.photos.get(ada.photo_id).origin == Origin(passage.id, "door")
    assert store.erase(ada.id, by="test").passages == 1


def test_a_dark_passage_is_refused_and_stays_nobodys(portico, store, sift):
    store.passages.record(passage := new_passage(pictures=[as_jpeg(aligned(2).image // 15)]))
    outcome = portico("enroll", "--name", "Ada", "--passage", passage.id, "--confirm", passage.id)
    assert (outcome.status, store.people.count(), has_good_face(store, passage.id)) == (1, 0, False)
    assert "too blurred, dark or grainy" in outcome.err
    assert store.history.get(passage.id).person_id is None


def test_a_clear_face_of_the_walk_is_taken_before_a_larger_dark_one(portico, store, pictures):
    store.passages.record(passage := new_passage(pictures=[as_jpeg(aligned(2).image // 15), pictures[1]]))
    assert has_good_face(store, passage.id)
    portico("enroll", "--name", "Ada", "--passage", passage.id)
    assert store.photos.data(store.people.find("Ada").photo_id) == pictures[1]


def test_a_passage_given_to_somebody_else_takes_its_face_along(portico, store, pictures):
    store.passages.record(passage := new_passage(pictures=pictures))
    portico("enroll", "--name", "Ada", "--passage", passage.id)
    assert portico("enroll", "--name", "Bo", "--passage", passage.id).status == 1
    assert portico("enroll", "--name", "Bo", "--passage", passage.id, "--confirm", passage.id).status == 0
    assert [store.people.find(name).photo_count for name in ("Ada", "Bo")] == [0, 1]
    assert store.history.get(passage.id).person == "Bo"


@pytest.mark.parametrize(("masks", "good"), [(1, True), (2, False)])
def test_most_of_a_walks_pictures_decide_whether_it_is_masked(store, sift, pictures, masks, good):
    photo = np.array(masked(7).convert("L"))
    covered = as_jpeg(cut_face(photo, main_face(photo, sift.finder)).image)
    store.passages.record(passage := new_passage(pictures=[covered] * masks + [pictures[1]] * (3 - masks)))
    assert has_good_face(store, passage.id) == good


def test_a_passage_that_has_a_name_is_not_given_to_another_unless_confirmed(portico, store, pictures):
    store.passages.record(passage := new_passage(store.people.create("Ada", by="test"), pictures=pictures))
    assert "already enrolled as Ada" in portico("enroll", "--name", "Bo", "--passage", passage.id).err
    assert portico("enroll", "--name", "Ada", "--passage", passage.id).status == 0
