"""A real crowd through the whole pipeline, with each embedder."""

import pytest

from tests.support.footage import yardstick


@pytest.mark.parametrize(
    ("embedder", "clip", "named"),
    [
        ("sface", "portal/day", 13),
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
