"""The rules of naming, with a describer whose evidence simply states each template's score."""

from dataclasses import replace

import numpy as np
import pytest

from portico.packing import pack, unpack
from portico.vision.describer import Strangers
from portico.vision.naming.baselines import taught
from portico.vision.naming.evidence import Evidence
from portico.vision.naming.gallery import Enrolled, Gallery, Template
from portico.vision.naming.impostors import share_of_rate, shipped_model
from portico.vision.naming.samples import Samples
from portico.vision.naming.scale import Calibration, Scale
from portico.vision.parts import PARTS
from tests.support.conditions import DARK, LAMP, PLAIN, UNRELATED


class Stated:
    def __init__(self):
        self.numbers = []

    def new_index(self, strangers):
        return self

    def condense(self, templates, weights):
        return templates

    def add(self, templates):
        self.numbers += templates

    def remove(self, rows):
        self.numbers = np.delete(self.numbers, rows).tolist()

    def scores(self, evidence):
        return np.mean(evidence, axis=0)[self.numbers]


def calibration(mean=0, spread=1, skew=0):
    return Calibration(dict.fromkeys(PARTS, Scale(mean, spread, skew)))


def enrolled(*numbers, min_score=None, conditions=PLAIN):
    return Enrolled([Template(number, conditions) for number in numbers], min_score)


def gallery_of(people, rate=0.002, **scale):
    samples = Samples(Strangers([], {}), calibration(**scale))
    gallery = Gallery(Stated(), samples, shipped_model("neural"), rate)
    gallery.put({str(number): enrolled(number) for number in range(people)})
    return gallery


def seen(*scores, **details):
    """The first templates score as given, and the rest like strangers."""
    stated = np.append(scores, np.resize([1.0, -1.0], 1000))
    return replace(Evidence(stated, "whole", 1, 1, 40, UNRELATED, clarity=1), **details)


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
        (10, [seen(8, clarity=0.05)], "poor_quality"),
        (10, [seen(1, clarity=0.6)], "poor_quality"),
        (10, [seen(1, clarity=0.6), seen(1)], "no_match"),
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


@pytest.mark.slow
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
    assert 5 <= named <= 40  # 30 are allowed on average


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
    assert not settled([seen(1, quality=0.4), seen(1, part="upper"), seen(1, clarity=0.6)] * 3)


@pytest.mark.parametrize(("min_score", "score", "name"), [(7, 6, None), (7, 8, "0"), (1, 3, None)])
def test_a_persons_own_threshold_only_raises_theirs(min_score, score, name):
    gallery = gallery_of(10)
    gallery.put({"0": enrolled(0, min_score=min_score)})
    assert gallery.decide([seen(score)]).person_id == name
    assert gallery.decide([seen(0, 6)]).person_id == "1"


def test_a_persons_photos_are_not_each_others_rivals():
    gallery = gallery_of(10)
    gallery.put({"0": enrolled(0, 10), "1": enrolled()})
    decision = gallery.decide([seen(8, *[0] * 9, 8)])
    assert (decision.person_id, len(gallery), "1" in gallery) == ("0", 9, False)
    assert [candidate.person_id for candidate in decision.candidates].count("0") == 1


def test_any_run_of_changes_decides_like_a_fresh_gallery():
    random, gallery, people = np.random.default_rng(0), gallery_of(0), {}
    evidence = [seen(*random.normal(0, 3, 100))]
    for _ in range(100):
        number, photos = random.integers(12), random.integers(4)
        people[str(number)] = enrolled(*range(number, 12 * photos, 12), min_score=random.choice([None, 9]))
        gallery.put({str(number): people[str(number)]})
        fresh = gallery_of(0)
        fresh.put(dict(sorted(people.items())))
        assert gallery.decide(evidence) == fresh.decide(evidence)


def test_a_stored_calibration_replaces_the_samples():
    gallery = gallery_of(10)
    assert gallery.decide([seen(6)]).person_id == "0"
    gallery.calibration = unpack(pack(calibration(spread=2)), Calibration)
    assert gallery.decide([seen(6)]).person_id is None


@pytest.mark.parametrize("conditions", [LAMP, DARK], ids=["light", "poorness"])
@pytest.mark.parametrize("people", [1, 10, 200])
def test_conditions_in_common_raise_that_persons_threshold_and_leave_the_score_alone(people, conditions):
    gallery = gallery_of(people)
    gallery.put({"0": enrolled(0, conditions=conditions)})
    apart, alike = (gallery.decide([seen(5, conditions=each)]) for each in (UNRELATED, conditions))
    assert alike.threshold > apart.threshold + 1
    assert alike.score == apart.score
    assert all(other.threshold < apart.threshold + 0.2 for other in alike.candidates[1:])


def after_walks(gallery, walks):
    baselines = {}
    for evidence in walks:
        named = gallery.decide(evidence, baselines=baselines).person_id
        baselines |= taught(baselines, gallery.lesson(evidence, {named} - {None}))
    return baselines


@pytest.mark.parametrize("people", [1, 10])
def test_a_camera_learns_that_its_strangers_score_high_against_one_person(people):
    gallery, random = gallery_of(people), np.random.default_rng(0)
    walks = [[seen(score)] for score in random.normal(1.5, 1, 100)]
    baselines, new = after_walks(gallery, walks), gallery.decide([seen(0)]).candidates
    learned = gallery.decide([seen(0)], baselines=baselines).candidates
    rises = {one.person_id: other.threshold - one.threshold for one, other in zip(new, learned, strict=True)}
    assert (
        0.4
        < gallery.decide([seen(3)], baselines=baselines).threshold - gallery.decide([seen(3)]).threshold
        < 2.2
    )
    assert min(rises.values()) >= 0


@pytest.mark.parametrize("own", [{"mean": 7}, {"mean": 3.5}, {"mean": 1, "clarity": 0.6}], ids=str)
def test_a_persons_own_walks_hardly_raise_their_threshold_even_where_they_go_unnamed(own):
    gallery, details = gallery_of(1), {key: value for key, value in own.items() if key != "mean"}
    walks = [[seen(score, **details)] for score in np.random.default_rng(0).normal(own["mean"], 1, 1000)]
    learned = gallery.decide([seen(3)], baselines=after_walks(gallery, walks))
    assert learned.threshold - gallery.decide([seen(3)]).threshold < 0.4


def test_one_regular_who_is_unlike_a_person_does_not_lower_the_threshold_for_strangers():
    gallery = gallery_of(1)
    baselines = after_walks(gallery, [[seen(-2.5)]] * 100)
    assert gallery.decide([seen(3)], baselines=baselines) == gallery.decide([seen(3)])


def test_a_passage_leaves_too_few_scores_to_make_a_template_of():
    assert len(gallery_of(500).lesson([seen(0)], set())) == 32


@pytest.mark.parametrize(
    ("photos", "faces", "share"), [(1, 1, 1 / 2), (1, 9, 1 / 2), (3, 1, 3 / 4), (0, 4, 0)]
)
def test_faces_from_the_door_never_outweigh_the_photos(photos, faces, share):
    weights = Enrolled([Template(0, PLAIN, number >= photos) for number in range(photos + faces)]).weights()
    assert weights[:photos].sum() / weights.sum() == pytest.approx(share)


def test_a_twin_stays_a_rival_whatever_the_camera_learns_and_however_high_their_threshold():
    gallery, twins = gallery_of(10), [seen(6.5, 5.7, conditions=LAMP)]
    gallery.put({"1": enrolled(1, conditions=LAMP)})
    assert gallery.decide(twins, baselines=after_walks(gallery, [twins] * 20)).reason == "ambiguous"
