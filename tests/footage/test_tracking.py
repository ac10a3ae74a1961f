"""Wide, slow and dark cameras, and the faces that are nobody, on real footage."""

import cv2
import numpy as np
import pytest

from portico.engines import load_engine
from portico.settings import load_settings
from tests.support.footage import MODELS, yardstick
from tests.support.needs import reference
from tests.support.replays import Replay, captured, closings

ONCE = {"portal/day": 14, "portal/wide": 14, "portal/dusk": 13, "portal/night": 13, "portal/slow": 13}


@pytest.fixture
def engine():
    return load_engine(load_settings(models=reference(MODELS["sface"])))


def figures_of(engine, replay):
    return replay.figures(closings(engine, replay.messages()))


def test_walkers_have_one_passage_each_on_wide_dark_and_slow_cameras():
    for clip, figures in yardstick("accuracy", "sface", *list(ONCE)[1:]).items():
        assert (figures["wrong"], figures["mixed"], figures["protocol"]) == (0, 0, 0), clip
        assert figures["once"] >= ONCE[clip], clip


@pytest.mark.parametrize(("mirrored", "start"), [(True, 0), (False, 3)])
@pytest.mark.parametrize("clip", ONCE)
def test_a_mirrored_or_later_clip_costs_at_most_one_walker(engine, clip, mirrored, start):
    figures = figures_of(engine, Replay(clip, mirrored, start))
    assert figures["mixed"] == 0
    assert figures["once"] >= ONCE[clip] - 1


def test_nobody_is_lost_in_a_4k_picture(engine):
    def laid_in(_, luma):
        return cv2.copyMakeBorder(luma, 900, 660, 2000, 1040, cv2.BORDER_CONSTANT, value=110)

    replay = Replay("portal/day", step=5)
    figures = replay.figures(closings(engine, replay.messages(laid_in)), shift=(2000, 900))
    assert (figures["missed"], figures["mixed"]) == (0, 0)
    assert figures["once"] >= 13


def test_near_faces_make_passages_at_one_frame_a_second(engine):
    figures = figures_of(engine, Replay("portal/day", step=30))
    assert figures["missed"] <= 2
    assert figures["mixed"] == 0


def test_a_stream_that_opens_on_a_face_loses_none_of_the_next_21_walkers(engine):
    replay = Replay("studio/whole", start=85, stop=1110)
    assert figures_of(engine, replay)["once"] >= 21


def test_a_portrait_that_returns_on_a_wall_screen_makes_one_passage(engine):
    (first, _) = Replay("doorway/crowd", stop=1).messages()
    portrait = cv2.imread(str(reference("data/studio/gallery/002/neutral.jpg")), cv2.IMREAD_GRAYSCALE)
    slides = [np.array(first.luma) for _ in range(2)]
    for slide, shown in zip(slides, (first.luma, portrait), strict=True):
        slide[40:240, 250:450] = cv2.resize(shown, (200, 200), interpolation=cv2.INTER_AREA)
    pictures = ((index, slides[index // 24 % 2]) for index in range(8 * 24))
    assert len(closings(engine, captured(pictures, rate=6))) == 1


def test_motion_without_a_face_makes_no_passage(engine):
    assert closings(engine, Replay("nobody/clip").messages()) == []
