import numpy as np
import pytest

from portico.vision.face import Face
from portico.vision.parts import PARTS, cut_to, part_of

ROWS, COLUMNS = np.indices((112, 112))


@pytest.mark.parametrize("part", PARTS)
def test_a_face_cut_to_a_part_is_seen_as_that_part(part):
    face = Face(np.zeros((112, 112), np.uint8), ROWS >= 0, 1, 35)
    assert part_of(cut_to(face, part).visible) == part


@pytest.mark.parametrize(
    ("visible", "part"),
    [
        pytest.param((COLUMNS > 12) & (COLUMNS < 100) & (ROWS > 20), "whole", id="tight crop"),
        pytest.param(COLUMNS + 0.2 * ROWS > 66, "side", id="tilted edge"),
        pytest.param(np.hypot(COLUMNS - 56, ROWS - 92) > 32, "upper", id="medical mask"),
        pytest.param(np.hypot(COLUMNS - 100, ROWS - 70) > 45, "side", id="behind a head"),
    ],
)
def test_a_mask_of_any_shape_is_the_part_that_it_is_most_like(visible, part):
    assert part_of(visible) == part
