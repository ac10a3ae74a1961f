"""A real crowd through the whole pipeline, with each embedder."""

import pytest

from tests.support.footage import yardstick
from tests.support.needs import MODELS, reference


@pytest.mark.parametrize(
    ("embedder", "clip", "named"),
    [
        ("sface", "portal/day", 14),
        ("sface", "doorway/crowd", 6),
        ("small", "portal/day", 9),
        ("small", "doorway/crowd", 6),
    ],
)
def test_each_walker_of_a_real_crowd_has_one_passage_and_no_wrong_name(embedder, clip, named):
    figures = yardstick("accuracy", embedder, clip)[clip]
    assert (figures["wrong"], figures["mixed"], figures["protocol"]) == (0, 0, 0)
    assert figures["once"] == figures["walkers"] == 14
    assert figures["named"] >= named


def test_walkers_are_named_in_the_dark_and_from_half_a_face():
    """Each bar is a walker or two under the usual figure, since several lie near their threshold."""
    bars = {"portal/dusk": 12, "portal/night": 7, "portal/side": 9, "portal/upper": 10, "portal/lower": 1}
    for clip, figures in yardstick("accuracy", "sface", *bars).items():
        assert (figures["wrong"], figures["mixed"], figures["protocol"]) == (0, 0, 0), clip
        assert figures["named"] >= bars[clip], clip


@pytest.mark.parametrize("embedder", MODELS)
def test_most_who_go_unnamed_at_night_are_too_poor_to_judge_and_not_strangers(embedder, portico, monkeypatch):
    monkeypatch.setenv("PORTICO_MODELS", str(reference(MODELS[embedder])))
    assert portico("enroll", reference("data/portal/gallery")).status == 0
    events = portico("run", reference("data/portal/night.mp4")).records
    reasons = [event["reason"] for event in events if event["type"] == "passage" and not event["person"]]
    assert reasons.count("poor_quality") >= 0.8 * len(reasons) > 0
