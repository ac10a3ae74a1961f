import pytest

from portico import samples
from portico.enrolment.passages import UNSEEN_GREY
from portico.enrolment.portrait import as_jpeg, main_face
from portico.vision.face import cut_face
from tests.support.photos import write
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
