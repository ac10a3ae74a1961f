"""Rewrites of an embedder's graph that leave its results as they are, and make ONNX Runtime faster on it."""

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from portico.errors import ModelError

_WEIGHTS_NEED_NOT_BE_INPUTS = 4  # from this IR version on


def streamlined(data: bytes, name: str) -> bytes:
    try:
        model = onnx.load_from_string(data)
    except DecodeError as error:
        raise ModelError(f"{name} is not a model that ONNX Runtime can run") from error
    _make_weights_constant(model)
    _expand_prelu(model.graph)
    return bytes(model.SerializeToString())


def _make_weights_constant(model: onnx.ModelProto) -> None:
    """A weight that is also an input might be overridden, so nothing is folded into it."""
    weights = {weight.name for weight in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, _WEIGHTS_NEED_NOT_BE_INPUTS)


def _expand_prelu(graph: onnx.GraphProto) -> None:
    """PRelu(x) = slope·x + (1 − slope)·Relu(x), with each product a convolution within its channel.

    Those keep the runtime's blocked memory layout, which it leaves and re-enters around each PRelu.
    """
    per_channel = {one.name: one for one in graph.initializer if one.dims[1:] == [1, 1] and one.dims[0] > 1}
    nodes = []
    for node in graph.node:
        if node.op_type != "PRelu" or node.input[1] not in per_channel:
            nodes.append(node)
            continue
        (x, slope_name), (y,) = node.input, node.output
        slope = numpy_helper.to_array(per_channel[slope_name]).reshape(-1, 1, 1, 1)
        nodes.append(helper.make_node("Relu", [x], [f"{y}/positive"]))
        for term, source, factor in (("all", x, slope), ("rest", f"{y}/positive", np.subtract(1, slope))):
            graph.initializer.append(numpy_helper.from_array(factor, f"{y}/{term}/factor"))
            inputs = [source, f"{y}/{term}/factor"]
            nodes.append(helper.make_node("Conv", inputs, [f"{y}/{term}"], group=len(slope)))
        nodes.append(helper.make_node("Add", [f"{y}/all", f"{y}/rest"], [y]))
    del graph.node[:]
    graph.node.extend(nodes)
