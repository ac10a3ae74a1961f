"""Fusing a walk's frames, from capture to the report."""

import numpy as np
import pytest

from portico.alignment.stage import AlignmentStage
from portico.bus.messages import TrackUpdate
from portico.engines import load_engine
from portico.packing import pack
from portico.settings import load_settings
from portico.vision.exposure import noise_of
from portico.vision.face import as_grey
from portico.vision.fusion import well_lit
from portico.vision.parts import FEATURES, part_of
from tests.support.replays import captured
from tests.support.scenes import reports_of, scene

RATE = 30


@pytest.fixture(scope="module")
def engine():
    return load_engine(load_settings(engine="sift"))


def walk(brightness, noise):
    random, path = np.random.default_rng(0), np.linspace(180 + 140j, 300 + 160j, RATE)
    pictures = (as_grey(picture) * brightness for picture in (scene(), *(scene((3, at, 1)) for at in path)))
    grainy = ((each + random.normal(0, noise, each.shape)).clip(0, 255).astype(np.uint8) for each in pictures)
    return list(captured(enumerate(grainy), RATE))


def updates_of(engine, messages):
    stage = AlignmentStage(engine)
    return [out for message in messages for out in stage.process(message) if isinstance(out, TrackUpdate)]


def test_a_dark_face_is_fused_into_one_that_is_nearer_to_its_look_by_day(engine):
    by_day, at_night = (updates_of(engine, walk(*light)) for light in ((1, 0), (0.12, 3)))
    assert [update.fused for update in by_day] == [None] * len(by_day)
    clean, single, fused = by_day[-1].faces[0], well_lit(at_night[-1].faces[0]), at_night[-1].fused
    assert noise_of(fused.image) < noise_of(single.image) / 5
    alone, together = (
        np.corrcoef(clean.image[FEATURES].ravel(), each.image[FEATURES].ravel())[0, 1]
        for each in (single, fused)
    )
    assert 1 - together < (1 - alone) / 2


def test_the_faces_sent_do_not_depend_on_a_restart_from_a_checkpoint(engine):
    messages, stage, again = walk(0.12, 3), AlignmentStage(engine), []
    for message in messages:
        stage = AlignmentStage(engine, stage.checkpoint())
        again += [out for out in stage.process(message) if isinstance(out, TrackUpdate)]
    assert again[-1].fused
    assert pack(again) == pack(updates_of(engine, messages))


def test_halves_that_are_hidden_in_turn_add_up_to_a_whole_face(engine):
    """A narrow camera, past which the face moves from top to bottom."""
    strips = [scene((3, complex(240, y), 1.3))[150:215] for y in np.linspace(200, 135, 16)]
    empty = scene()[150:215]
    *updates, _ = reports_of(engine, [empty, *strips], rate=RATE, every_frame=True)
    assert "whole" not in {part_of(face.visible) for update in updates for face in update.faces}
    assert part_of(updates[-1].fused.visible) == "whole"
