import cmath

import cv2
import numpy as np
import pytest

from portico.vision.face import shrink
from portico.vision.geometry import Box, Similarity
from portico.vision.view import CloseUp, Tile, View


def views(random, reduction, close_up):
    """One picture whole, and as an overview with a close-up."""
    picture = cv2.GaussianBlur(random.integers(0, 255, (480, 600), np.uint8), (0, 0), 1)
    small, to_small = shrink(picture, 1 / reduction)
    part = CloseUp(close_up.x, close_up.y, picture[close_up.region])
    return View.of(picture), View(0, 0, Tile(small, frame_to_tile=to_small), (), (part,))


@pytest.mark.parametrize("seed", range(12))
def test_a_square_within_a_close_up_is_as_from_the_whole_picture(seed):
    random = np.random.default_rng(seed)
    whole, reduced = views(random, 2 + seed % 3, Box(101, 77, 300, 300))
    factor = cmath.rect(random.uniform(0.7, 2), random.uniform(-1, 1))
    to_square = Similarity(factor, 32 + 32j - factor * complex(*random.uniform(190, 290, 2)))
    (expected, _), (square, visible) = (view.square(to_square, 64) for view in (whole, reduced))
    assert visible.all()
    assert cv2.absdiff(square, expected).max() <= 2


@pytest.mark.parametrize("seed", range(30))
def test_any_box_can_be_cut_and_its_pixels_lie_where_the_tile_says(seed):
    random = np.random.default_rng(seed)
    reduction = 2 + seed % 3
    columns = np.tile(np.arange(240, dtype=np.uint8), (240, 1))
    small, to_small = shrink(columns, 1 / reduction)
    view = View(0, 0, Tile(small, frame_to_tile=to_small), (), (CloseUp(51, 33, columns[33:150, 51:170]),))
    box = Box(*random.uniform(-150, 300, 2), *random.uniform(0, 250, 2))
    tile = view.cut(box, random.choice([0.1, 1]))
    assert tile.luma.size
    in_frame = tile.frame_to_tile.inverse()(np.arange(tile.luma.shape[1]) + 0j).real
    assert np.abs(tile.luma - in_frame).max() <= reduction / 2 + 0.5
