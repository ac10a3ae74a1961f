import pytest

from portico.engines.embedder import InputFormat
from portico.engines.folder import read_folder
from portico.errors import ModelError, SettingsError

MANIFEST = '[detector]\nfile = "d.onnx"\n[embedder]\nfile = "e.onnx"\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "d.onnx").write_text("not a model")
        (tmp_path / "e.onnx").write_text("not a model")
        (tmp_path / "models.toml").write_text(text)
        return read_folder(tmp_path)

    return read


def test_scaling_is_sface_s_unless_given_for_each_channel_or_for_all(read):
    assert read(MANIFEST).input_format == InputFormat()
    given = read(MANIFEST + 'channels = "bgr"\nmean = 127.5\nstd = [1, 2, 3]')
    assert given.input_format == InputFormat("bgr", (127.5, 127.5, 127.5), (1, 2, 3))


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        (MANIFEST + "meen = 1", SettingsError, "did you mean mean"),
        (MANIFEST + "std = 0", SettingsError, "greater than 0"),
        (MANIFEST.replace("e.onnx", "gone.onnx"), ModelError, "gone.onnx"),
    ],
)
def test_a_faulty_manifest_says_why(read, text, error, cause):
    with pytest.raises(error, match=cause):
        read(text)


def test_a_file_that_is_no_model_is_one_line(portico, read, tmp_path):
    read(MANIFEST)
    outcome = portico("identify", "any.jpg", "--models", tmp_path)
    assert (outcome.status, outcome.err) == (1, "portico: e.onnx is not a model that ONNX Runtime can run\n")
