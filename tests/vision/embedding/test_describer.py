from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from portico import samples
from portico.engines.strangers import empty_gallery
from portico.packing import pack, unpack
from portico.settings import load_settings
from portico.vision.embedding.describer import NeuralDescriber
from portico.vision.naming.evidence import Evidence, gather_evidence
from portico.vision.naming.gallery import Enrolled, template_of
from portico.vision.parts import PARTS, cut_to
from tests.support.embedders import remembering

PEOPLE = range(10)


@pytest.fixture
def face(neural):
    def of(person, shot):
        photo = samples.photos()[person, shot]
        return neural.finder.face(photo, neural.finder.fill(photo))

    return of


@pytest.fixture
def gallery(neural, face):
    gallery = empty_gallery(neural, load_settings())
    gallery.put(
        {str(person): Enrolled([template_of(neural.describer, face(person, 1))]) for person in PEOPLE}
    )
    return gallery


def decide(gallery, *faces):
    return gallery.decide([unpack(pack(gather_evidence(gallery.describer, faces)), Evidence)])


@pytest.mark.parametrize("part", PARTS)
def test_most_people_are_named_from_any_half_and_no_stranger_is(gallery, face, part):
    names = [decide(gallery, cut_to(face(person, 2), part)).person_id for person in range(20)]
    assert all(name in (None, str(person)) for person, name in enumerate(names))
    assert sum(map(bool, names)) >= (10 if part == "whole" else 6)


@pytest.mark.parametrize("part", PARTS)
def test_hidden_pixels_change_nothing(gallery, face, part):
    seen = cut_to(face(0, 2), part)
    noise = np.random.default_rng(0).integers(0, 256, seen.image.shape, np.uint8)
    assert decide(gallery, replace(seen, image=np.where(seen.visible, seen.image, noise))) == decide(
        gallery, seen
    )


def test_a_face_in_colour_is_the_same_as_in_night_mode(gallery, face):
    grey = face(0, 2)
    assert decide(gallery, replace(grey, image=np.dstack([grey.image] * 3))) == decide(gallery, grey)


def test_a_poor_face_of_somebody_else_does_not_outweigh_a_good_one(gallery, face):
    assert decide(gallery, replace(face(1, 2), quality=0.3), face(0, 2)).person_id == "0"


@pytest.mark.parametrize("change", [{"visible": np.zeros((112, 112), bool)}, {"quality": 0}])
def test_a_face_worth_nothing_names_nobody(gallery, face, change):
    decision = decide(gallery, replace(face(0, 1), **change))
    assert (decision.person_id, decision.reason) == (None, "poor_quality")
    assert np.isfinite(decision.score)


def test_the_only_person_enrolled_gains_from_many_photos(neural, face):
    gallery, scores = empty_gallery(neural, load_settings()), []
    for photos in (1, 9):
        gallery.put(
            {"only": Enrolled([template_of(neural.describer, face(0, shot)) for shot in range(photos)])}
        )
        scores.append(decide(gallery, face(0, 9)).score)
    assert scores[1] > scores[0]
    assert [decide(gallery, face(person, 9)).person_id for person in PEOPLE] == ["only"] + [None] * 9


def test_a_walks_two_updates_add_up_to_a_photo_and_a_template_repeats_neither(face):
    embedder = mock.Mock(wraps=remembering("small"), digest=b"")
    describer, seen = NeuralDescriber(embedder), face(0, 2)
    updates = [describer.describe(seen, update)["sums"] for update in (0, 1)]
    assert embedder.call_count == 2
    photo = describer.describe(seen)
    assert np.mean(updates, axis=0) == pytest.approx(photo["sums"], abs=1e-6)
    embedder.reset_mock()
    shared = describer.template(seen, photo)
    assert embedder.call_count == 2  # the halves
    assert pack(shared) == pack(describer.template(seen))
