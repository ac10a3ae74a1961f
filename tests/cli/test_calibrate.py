from pathlib import Path

import cv2
import pytest

from portico import samples
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.portrait import as_jpeg
from portico.settings import load_settings
from tests.support.conditions import aligned
from tests.support.photos import write
from tests.support.records import store_photo

pytestmark = pytest.mark.slow


def of_type(outcome, kind):
    return [record for record in outcome.records if record["type"] == kind]


def test_a_running_gallery_takes_up_the_result_which_is_only_a_few_numbers(portico, store, either_engine):
    portico("enroll", samples.write_photos(Path("people"), range(5)))
    live = LiveGallery(store, either_engine, load_settings())
    assert live.refresh().calibration is None
    outcome = portico("calibrate")
    assert (outcome.status, outcome.records[-1]) == (0, {"type": "calibration", "people": 5, "enrolled": 5})
    assert live.refresh().calibration not in (None, live.gallery.samples.calibration)
    assert len(store.gallery.calibration(live.model_hash)) < 300
    answers = portico("identify", write(Path("known.png"), 1, shot=2), write(Path("stranger.png"), 7)).records
    assert [answer["person"] for answer in answers] == ["Sample 02", None]


def test_look_alikes_and_weak_photos_are_listed(portico, store, neural):
    people = samples.write_photos(Path("people"), range(5), shots=(0, 1))
    write(people / "Twin.png", 1, shot=2)
    write(people / "Sample 04/somebody else.png", 20)
    cv2.imwrite(people / "Far.png", cv2.resize(samples.photos()[21, 0], None, fx=0.5, fy=0.5))
    doubtful = [people / "Twin.png", people / "Sample 04/somebody else.png"]
    portico("enroll", people, *(word for photo in doubtful for word in ("--confirm", photo)))
    store_photo(store, store.people.find("Sample 05"), as_jpeg(aligned(4).image // 25))
    outcome = portico("calibrate")
    assert [sorted(pair["people"]) for pair in of_type(outcome, "look_alikes")] == [["Sample 02", "Twin"]]
    weak = sorted((photo["person"], photo["reason"]) for photo in of_type(outcome, "weak_photo"))
    assert weak == [
        ("Far", "too_small"),
        ("Sample 04", "unlike_their_other_photos"),
        ("Sample 05", "poor_quality"),
    ]


def test_too_few_people_are_refused_in_one_line(portico, sift):
    portico("enroll", write(Path("Ada.png"), 1))
    outcome = portico("calibrate")
    assert outcome.status == 1
    assert outcome.err == "portico: calibrating takes at least 3 enrolled people, not 1\n"


def test_a_twin_does_not_raise_everybody_elses_threshold(portico, neural):
    def lead():
        portico("calibrate")
        answer = portico("identify", write(Path("known.png"), 3, shot=2)).records[0]
        return answer["score"] - answer["threshold"]

    portico("enroll", samples.write_photos(Path("people"), range(10)))
    before = lead()
    portico("enroll", "--name", "Twin", twin := write(Path("twin.png"), 1, shot=2), "--confirm", twin)
    assert lead() > before - 0.3
