import numpy as np
import pytest

from portico.vision.describer import Strangers
from portico.vision.embedding import index as module
from portico.vision.embedding.index import EmbeddingIndex
from portico.vision.parts import PARTS

SIZE = 64
CUT = np.random.default_rng(1).normal(size=(4, SIZE)) * [[0], [3], [3], [3]]  # what each cut adds


def template(face):
    return {"vectors": face + CUT[[0, 2, 3]]}


def description(face, part):
    weights = np.eye(4)[PARTS.index(part)]
    return {"sums": weights[:, None] * (face + CUT), "weights": weights}


def index_of(faces, common=0):
    others = np.random.default_rng(2).normal(size=(40, SIZE)) + common
    looks = {part: [description(face, part) for face in others] for part in PARTS}
    index = EmbeddingIndex(Strangers([template(face) for face in others], looks))
    index.add([template(face) for face in faces])
    return index


@pytest.mark.parametrize("part", PARTS)
def test_what_all_faces_and_all_cuts_share_does_not_count(part):
    *enrolled, stranger = np.random.default_rng(0).normal(size=(21, SIZE)) + 5
    index = index_of(enrolled, common=5)
    assert index.scores([description(enrolled[3], part)])[3] == pytest.approx(1, abs=0.05)
    assert np.abs(index.scores([description(stranger, part)])).max() < 0.5


def test_what_only_this_sites_faces_share_hardly_counts():
    *enrolled, stranger = np.random.default_rng(0).normal(size=(21, SIZE)) + 1
    assert abs(index_of(enrolled).scores([description(stranger, "whole")]).mean()) < 0.1


def test_what_varies_with_expression_counts_less_and_impostors_spread_as_before(monkeypatch):
    random = np.random.default_rng(0)
    people, expressions = random.normal(size=(400, SIZE)), random.normal(size=(4, SIZE))
    enrolled, seen = people + 0.4 * random.normal(size=(2, 400, 4)) @ expressions

    def own_score_and_spread():
        index = index_of(enrolled)
        scores = np.array([index.scores([description(face, "lower")]) for face in seen])
        return scores.diagonal().mean(), scores[~np.eye(400, dtype=bool)].std()

    own, spread = own_score_and_spread()
    monkeypatch.setattr(module, "_MOST_WHITENING", 0)
    plain_own, plain_spread = own_score_and_spread()
    assert own > 1.3 * plain_own
    assert spread == pytest.approx(plain_spread, rel=0.05)


def test_a_face_that_has_nothing_of_the_only_enrolled_one_scores_0():
    for face, other in np.random.default_rng(0).normal(size=(50, 2, SIZE)):
        index = index_of([face])
        at_0, at_1 = (index.scores([description(each, "whole")])[0] for each in (other, face))
        assert abs(at_0) < 0.5 < at_1
        low, high = other - face, face
        for _ in range(30):
            middle = (low + high) / 2
            score = index.scores([description(middle, "whole")])[0]
            low, high = (middle, high) if score < 0 else (low, middle)
        assert score == pytest.approx(0, abs=1e-4)


def test_any_run_of_changes_gives_the_scores_of_a_fresh_index(monkeypatch):
    monkeypatch.setattr(module, "_BLOCK", 4)
    random = np.random.default_rng(0)
    probe = [description(random.normal(size=SIZE), part) for part in PARTS]
    faces, index = [], index_of([])
    for _ in range(30):
        if gone := [row for row in range(len(faces)) if random.random() < 0.4]:
            index.remove(gone)
        new = list(random.normal(size=(random.integers(1, 10), SIZE)))
        index.add([template(face) for face in new])
        faces = [face for row, face in enumerate(faces) if row not in gone] + new
        assert index.scores(probe) == pytest.approx(index_of(faces).scores(probe), abs=1e-5)
