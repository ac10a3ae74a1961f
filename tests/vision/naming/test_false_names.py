"""The stated rate on real faces, none of whom set the scale."""

from functools import cache

import pytest

from benchmarks.labelled import first_faces, gallery_of, reference_engine
from portico.vision.naming.evidence import gather_evidence
from portico.vision.naming.gallery import template_of
from portico.vision.naming.samples import describe_samples
from tests.support.embedders import with_embedder


@cache
def wild(folder):
    return first_faces(
        f"wild/{folder}", reference_engine("small"), most=400 if folder == "strangers" else 100
    )


@pytest.mark.slow
@pytest.mark.parametrize("embedder", ["plain", "offset", "32 numbers", "512, none negative"])
def test_few_strangers_are_named_and_many_of_ten_enrolled_are_with_any_embedder(neural, embedder):
    engine = with_embedder(neural, embedder)
    describer, samples = engine.describer, describe_samples(engine)
    templates = [(name, template_of(describer, face)) for name, face in wild("gallery").items()]
    probes = {name: gather_evidence(describer, [face]) for name, face in wild("probes").items()}
    strangers = [gather_evidence(describer, [face]) for face in wild("strangers").values()]
    named = false_names = 0
    for start in range(0, 100, 10):
        gallery = gallery_of(dict(templates[start : start + 10]), engine, samples)
        named += sum(gallery.decide([seen]).person_id == name for name, seen in probes.items())
        false_names += sum(bool(gallery.decide([seen]).person_id) for seen in strangers)
    assert false_names <= 0.002 * 10 * len(strangers)
    assert named >= (25 if embedder == "32 numbers" else 80)
