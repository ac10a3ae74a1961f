import numpy as np
import pytest

from portico import samples
from portico.vision.anchors.features import find_features
from portico.vision.anchors.model import FaceModel
from portico.vision.anchors.voting import propose
from portico.vision.regions.describer import RegionDescriber
from portico.vision.regions.model import RegionModel

pytestmark = pytest.mark.slow


def test_trained_models_find_and_tell_apart_faces(
    portico, tmp_path, monkeypatch, located_samples, sample_faces
):
    folder = samples.write_photos(tmp_path / "faces", range(30, 34), shots=(0, 1))
    (folder / "broken.jpg").write_text("not a photo")
    others = samples.photos()[20:36]
    monkeypatch.setattr(samples, "photos", lambda: others)

    outcome = portico("train", folder, "--output", "models")

    assert outcome.status == 0
    assert "Left out" in outcome.err and "broken.jpg" in outcome.err
    anchors, regions = (tmp_path / record["file"] for record in outcome.records)
    photo, truth = located_samples[0][0]
    assert truth.holds(propose(find_features(photo, face_width=75), FaceModel.load(anchors))[0])
    describer = RegionDescriber(RegionModel.load(regions))
    index = describer.new_index()
    index.add([describer.template(faces[0]) for faces in sample_faces])
    first = [index.scores([describer.describe(faces[1])]).argmax() for faces in sample_faces]
    assert np.mean(first == np.arange(len(first))) >= 0.8


@pytest.mark.parametrize("flags", [[], ["--install", "--output", "models"]])
def test_the_models_in_use_are_replaced_only_when_asked(portico, flags):
    outcome = portico("train", *flags)
    assert (outcome.status, outcome.records) == (2, [])
    assert "--install" in outcome.err


def test_a_folder_without_faces_trains_nothing(portico, tmp_path):
    (tmp_path / "empty").mkdir()
    outcome = portico("train", "empty", "--output", "models")
    assert (outcome.status, outcome.records) == (1, [])
    assert "no face" in outcome.err
