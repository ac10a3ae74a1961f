import numpy as np
import onnx

from portico.engines.graph import streamlined
from portico.vision.runtime import open_session
from tests.support.needs import reference


def test_the_default_embedder_loses_its_slow_layers_and_gives_the_same_embedding():
    original = reference("models/sface/sface.onnx").read_bytes()
    rewritten = streamlined(original, "sface")
    face = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    before, after = (
        open_session(model, "sface").run(None, {"data": face})[0] for model in (original, rewritten)
    )
    assert "PRelu" not in {node.op_type for node in onnx.load_from_string(rewritten).graph.node}
    np.testing.assert_allclose(after, before, atol=1e-3)
