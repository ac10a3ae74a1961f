"""The rules of naming, with a describer whose evidence simply states each template's score."""

from dataclasses import replace

import numpy as np
import pytest

from portico.packing import pack, unpack
from portico.vision.describer import Strangers
from portico.vision.naming.calibration import Calibration, Scale
from portico.vision.naming.evidence import Evidence
from portico.vision.naming.gallery import Enrolled, Gallery
from portico.vision.naming.samples import Samples
from portico.vision.naming.threshold import share_of_rate
from portico.vision.parts import PARTS


class Stated:
    def __init__(self):
        self.numbers = []

    def new_index(self, strangers):
        return self

    def condense(self, templates):
        return templates

    def add(self, templates):
        self.numbers += templates

    def remove(self, rows):
        self.numbers = np.delete(self.numbers, rows).tolist()

    def scores(self, evidence):
        return np.mean(evidence, axis=0)[self.numbers]


def calibration(mean=0, spread=1, skew=0):
    return Calibration(dict.fromkeys(PARTS, Scale(mean, spread, skew)))


def gallery_of(people, rate=0.002, own_score=0, **scale):
    samples = Samples(Strangers([], {}), calibration(**scale), dict.fromkeys(PARTS, own_score))
    gallery = Gallery(Stated(), samples, rate)
    gallery.put({str(number): Enrolled([number]) for number in range(people)})
    return gallery


def seen(*scores, **details):
    """The first templates score as given, and the rest like strangers."""
    stated = np.append(scores, np.resize([1.0, -1.0], 1000))
    return replace(Evidence(stated, "whole", quality=1, visible=1, eye_distance=40), **details)


def test_a_clear_match_is_named_and_needs_no_more_faces():
    decision = gallery_of(10).decide([seen(0, 8, 2)], final=False)
    assert (decision.person_id, decision.reason, decision.settled) == ("1", None, True)
    assert [candidate.person_id for candidate in decision.candidates[:2]] == ["1", "2"]
    assert decision.margin == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize(
    ("people", "evidence", "reason"),
    [
        (10, [], "no_face"),
        (0, [seen(8)], "nobody_enrolled"),
        (10, [seen(3)], "no_match"),
        (10, [seen(4.1, 3.7)], "ambiguous"),
        (10, [seen(9, 8)], "ambiguous"),
        (10, [seen(8, eye_distance=8)], "too_small"),
        (10, [seen(3, eye_distance=14)], "too_small"),
        (10, [seen(8, quality=0.05)], "poor_quality"),
        (10, [seen(8, visible=0.1)], "poor_quality"),
    ],
)
def test_no_name_comes_with_its_reason(people, evidence, reason):
    decision = gallery_of(people).decide(evidence)
    assert (decision.person_id, decision.reason) == (None, reason)


@pytest.mark.parametrize(
    ("gallery", "evidence", "final"),
    [
        pytest.param(gallery_of(100), seen(0), True, id="more people"),
        pytest.param(gallery_of(10, rate=0.0001), seen(0), True, id="lower rate"),
        pytest.param(gallery_of(10, skew=1), seen(0), True, id="longer tail"),
        pytest.param(gallery_of(10, own_score=8), seen(0), True, id="room to spare"),
        pytest.param(gallery_of(10), seen(0, quality=0.3), True, id="poorer face"),
        pytest.param(gallery_of(10), seen(0, visible=0.3), True, id="less face"),
        pytest.param(gallery_of(10), seen(0, part="upper"), True, id="eyes only"),
        pytest.param(gallery_of(10), seen(0), False, id="early"),
    ],
)
def test_the_threshold_rises_with_the_risk(gallery, evidence, final):
    assert (
        gallery.decide([evidence], final=final).threshold > gallery_of(10).decide([seen(0)]).threshold + 0.2
    )


@pytest.mark.parametrize("looks", [1, 2, 5, 100])
def test_all_tries_of_a_passage_together_spend_the_rate_once(looks):
    early = sum(share_of_rate(look, final=False) for look in range(1, looks))
    assert early + share_of_rate(looks, final=True) == pytest.approx(1)


@pytest.mark.parametrize(("people", "mean", "spread"), [(3, 0, 1), (10, 0.8, 0.02), (200, -30, 9)])
def test_a_stranger_who_lingers_is_named_at_the_set_rate_on_any_scale(people, mean, spread):
    gallery, random = gallery_of(people, rate=0.05, mean=mean, spread=spread), np.random.default_rng(0)
    named = 0
    for _ in range(600):
        likeness, evidence, identified = random.normal(size=people), [], None
        for _ in range(8):
            evidence.append(seen(*mean + spread * (0.95 * likeness + random.normal(0, 0.3, people))))
            identified = identified or gallery.decide(evidence, final=False).person_id
        named += bool(identified or gallery.decide(evidence).person_id)
    assert 5 <= named <= 30


def test_a_face_that_is_like_everybody_is_nobodys():
    assert gallery_of(50).decide([seen(6, *[4] * 49)]).reason == "no_match"


@pytest.mark.parametrize(
    ("scores", "final_word"),
    [((3.2, 0), "0"), ((4.5, 5), "0"), ((1, 0), None), ((2, 4.5), None), ((5, 9), None), ((2, 9), "1")],
)
def test_an_early_name_stands_unless_later_faces_clearly_contradict_it(scores, final_word):
    assert gallery_of(10).decide([seen(*scores)], identified="0").person_id == final_word


def test_an_early_name_does_not_outlive_its_person():
    gallery = gallery_of(10)
    gallery.remove("0")
    decision = gallery.decide([seen(8)], identified="0")
    assert decision.person_id is None
    assert "0" not in [candidate.person_id for candidate in decision.candidates]


@pytest.mark.parametrize("people", [0, 10])
def test_a_stranger_is_settled_by_a_few_good_looks_and_not_by_poor_ones(people):
    def settled(evidence):
        return gallery_of(people).decide(evidence, final=False).settled

    assert settled([seen(1)] * 3)
    assert not settled([seen(1)] * 2)
    assert not settled([seen(1, quality=0.4), seen(1, part="upper")] * 3)


@pytest.mark.parametrize(("min_score", "score", "name"), [(7, 6, None), (7, 8, "0"), (1, 3, None)])
def test_a_persons_own_threshold_only_raises_theirs(min_score, score, name):
    gallery = gallery_of(10)
    gallery.put({"0": Enrolled([0], min_score)})
    assert gallery.decide([seen(score)]).person_id == name
    assert gallery.decide([seen(0, 6)]).person_id == "1"


def test_a_persons_photos_are_not_each_others_rivals():
    gallery = gallery_of(10)
    gallery.put({"0": Enrolled([0, 10]), "1": Enrolled([])})
    decision = gallery.decide([seen(8, *[0] * 9, 8)])
    assert (decision.person_id, len(gallery), "1" in gallery) == ("0", 9, False)
    assert [candidate.person_id for candidate in decision.candidates].count("0") == 1


def test_any_run_of_changes_decides_like_a_fresh_gallery():
    random, gallery, people = np.random.default_rng(0), gallery_of(0), {}
    evidence = [seen(*random.normal(0, 3, 100))]
    for _ in range(100):
        number, photos = random.integers(12), random.integers(4)
        people[str(number)] = Enrolled(
            [number + 12 * photo for photo in range(photos)], random.choice([None, 9])
        )
        gallery.put({str(number): people[str(number)]})
        fresh = gallery_of(0)
        fresh.put(dict(sorted(people.items())))
        assert gallery.decide(evidence) == fresh.decide(evidence)


def test_a_stored_calibration_replaces_the_samples():
    gallery = gallery_of(10)
    assert gallery.decide([seen(6)]).person_id == "0"
    gallery.calibration = unpack(pack(calibration(spread=2)), Calibration)
    assert gallery.decide([seen(6)]).person_id is None
