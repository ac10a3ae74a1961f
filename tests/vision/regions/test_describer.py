from dataclasses import replace

import numpy as np
import pytest

from portico.packing import pack, unpack
from portico.vision.describer import Arrays
from portico.vision.engine import Engine
from portico.vision.finding.finder import Finder
from portico.vision.naming.evidence import gather_evidence
from portico.vision.naming.gallery import Enrolled, Gallery, template_of
from portico.vision.naming.impostors import shipped_model
from portico.vision.naming.samples import describe_samples
from portico.vision.parts import cut_to
from portico.vision.regions.describer import RegionDescriber
from tests.support.reference_faces import faces_in

pytestmark = pytest.mark.slow

describer = RegionDescriber()


def index_of(faces):
    index = describer.new_index()
    index.add([unpack(pack(describer.template(face)), Arrays) for face in faces])
    return index


def scores(index, *faces):
    """Each face is one update of a track."""
    return index.scores([unpack(pack(describer.describe(face)), Arrays) for face in faces])


@pytest.fixture(scope="module")
def index(sample_faces):
    return index_of(faces[0] for faces in sample_faces)


@pytest.mark.parametrize(("part", "share"), [("whole", 0.9), ("side", 0.8), ("upper", 0.8), ("lower", 0.8)])
def test_the_right_person_comes_first_from_one_photo(index, sample_faces, part, share):
    first = [
        scores(index, cut_to(face, part)).argmax() == row
        for row, faces in enumerate(sample_faces)
        for face in faces[1:]
    ]
    assert np.mean(first) >= share


@pytest.mark.parametrize(("name", "every", "share"), [("light", 3, 0.9), ("studio", 1, 0.97)])
def test_the_right_person_comes_first_under_other_light_or_with_a_smile(name, every, share):
    people, faces = zip(*faces_in(f"{name}/gallery"), strict=True)
    index = index_of(faces)
    probes = [(person, face) for person, face in faces_in(f"{name}/probes", every) if person in people]
    assert np.mean([people[scores(index, face).argmax()] == person for person, face in probes]) >= share


def test_a_gallery_of_one_seldom_names_strangers_from_its_own_studio():
    enrolled, probes = faces_in("studio/gallery", 3), faces_in("studio/probes")
    samples = describe_samples(Engine("sift", Finder.sift, RegionDescriber))
    evidence = [(person, [gather_evidence(describer, [face])]) for person, face in probes]
    own, strangers = [], []
    for name, face in enrolled:
        gallery = Gallery(describer, samples, shipped_model("sift"), false_name_rate=0.002)
        gallery.put({name: Enrolled([template_of(describer, face)])})
        for person, pieces in evidence:
            (own if person in gallery else strangers).append(gallery.decide(pieces).person_id is not None)
    assert np.mean(own) >= 0.9
    assert np.mean(strangers) <= 0.005


def test_hidden_pixels_change_no_score(index, sample_faces):
    face = cut_to(sample_faces[0][1], "side")
    another_behind = replace(face, image=np.where(face.visible, face.image, sample_faces[1][0].image))
    assert np.array_equal(scores(index, face), scores(index, another_behind))


def test_two_halves_of_a_track_prove_more_than_either(index, sample_faces):
    upper, lower = (cut_to(sample_faces[3][0], part) for part in ("upper", "lower"))
    assert scores(index, upper, lower)[3] > max(scores(index, upper)[3], scores(index, lower)[3])


def test_seeing_a_stranger_again_and_again_does_not_raise_the_scores(index, sample_faces):
    face = sample_faces[0][1]
    assert scores(index, *[face] * 20) == pytest.approx(scores(index, face), abs=0.01)


def test_colour_gives_the_scores_of_grey(index, sample_faces):
    face = sample_faces[0][1]
    assert np.array_equal(
        scores(index, face), scores(index, replace(face, image=np.dstack([face.image] * 3)))
    )


@pytest.mark.parametrize("blank", ["image", "visible"])
def test_a_black_or_wholly_hidden_face_is_like_nobody(index, sample_faces, blank):
    face = sample_faces[0][0]
    empty = replace(face, **{blank: np.zeros_like(getattr(face, blank))})
    among_strangers = scores(index, face)[1:].max()
    assert scores(index, empty).max() < among_strangers
    assert scores(index_of([empty]), face)[0] < among_strangers
    assert scores(index_of([empty]), empty)[0] < among_strangers


def test_rows_keep_their_scores_as_others_come_and_go(sample_faces):
    templates = [describer.template(faces[0]) for faces in sample_faces] * 15
    index, probe = describer.new_index(), sample_faces[0][1]
    index.add(templates)
    before = scores(index, probe)
    index.remove([130, 299])
    index.add(templates[:1])
    assert scores(index, probe) == pytest.approx([*np.delete(before, [130, 299]), before[0]], abs=1e-4)


def test_descriptors_of_one_person_are_more_alike_than_those_of_two(sample_faces):
    first, second = (
        np.array([describer.descriptor(faces[shot]) for faces in sample_faces]) for shot in (0, 1)
    )
    assert np.mean((first @ second.T).argmax(axis=1) == np.arange(len(first))) >= 0.75


def test_another_model_has_another_hash():
    other = RegionDescriber(replace(describer.model, weights=describer.model.weights[::-1]))
    assert other.model_hash != describer.model_hash == RegionDescriber().model_hash
