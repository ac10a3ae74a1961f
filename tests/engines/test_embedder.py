import numpy as np
import pytest
from onnx import TensorProto, helper

from portico.engines.embedder import InputFormat, OnnxEmbedder
from portico.errors import ModelError

GREY = np.full((112, 112), 100, np.uint8)


@pytest.fixture
def model(tmp_path):
    """Writes a network whose embedding is the mean of each channel."""

    def write(shape=(1, 3, 112, 112)):
        graph = helper.make_graph(
            [helper.make_node("GlobalAveragePool", ["data"], ["fc1"])],
            "means",
            [helper.make_tensor_value_info("data", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info("fc1", TensorProto.FLOAT, None)],
        )
        network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        (tmp_path / "means.onnx").write_bytes(network.SerializeToString())
        return tmp_path / "means.onnx"

    return write


def test_pixels_are_scaled_as_the_format_says(model):
    embed = OnnxEmbedder(model(("batch", 3, 112, 112)), InputFormat(mean=(70, 20, 100), std=(1, 2, 5)))
    assert embed(GREY) == pytest.approx([0.6, 0.8, 0], abs=1e-5)


def test_other_scaling_makes_another_model(model):
    assert (
        OnnxEmbedder(model(), InputFormat()).digest
        != OnnxEmbedder(model(), InputFormat(std=(2, 2, 2))).digest
    )


@pytest.mark.parametrize("shape", [(1, 3, 160, 160), (1, 112, 112, 3), (1, 3, 112)])
def test_a_network_for_other_pictures_is_refused_by_name(model, shape):
    with pytest.raises(ModelError, match=r"means\.onnx is not an embedder"):
        OnnxEmbedder(model(shape), InputFormat())


def test_an_embedding_of_zeros_is_an_error_and_not_a_score(model):
    with pytest.raises(ModelError, match="no usable embedding"):
        OnnxEmbedder(model(), InputFormat(mean=(100, 100, 100)))(GREY)
