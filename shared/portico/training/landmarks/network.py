"""The landmark network and its training loop. Only this file needs PyTorch."""

from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from portico.training.landmarks.examples import Batch, Examples
from portico.vision.finding import window

_LAYERS = (
    (16, 2),
    (32, 2),
    (32, 1),
    (64, 2),
    (64, 1),
    (96, 2),
)  # channels, stride: 9 million multiplications
_FACES, _BACKGROUNDS, _HARD_BACKGROUNDS = 104, 12, 12  # in each step
_HARD_POOL = 4096


def build() -> nn.Sequential:
    layers: list[nn.Module] = []
    channels = 2
    for width, stride in _LAYERS:
        layers += [
            nn.Conv2d(channels, width, 3, stride, 1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
        ]
        channels = width
    head = [nn.Flatten(), nn.Linear(channels * 16, 192, bias=False), nn.BatchNorm1d(192), nn.ReLU()]
    return nn.Sequential(*layers, *head, nn.Linear(192, window.OUTPUTS)).to(memory_format=torch.channels_last)


def resumed(file: Path, inputs: Tensor) -> nn.Sequential:
    """An exported network, fit for training again. Export folded each convolution's normalisation into it."""
    network, graph = build(), onnx.load(file).graph
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    *convolutions, dense = (node.input for node in graph.node if node.op_type in ("Conv", "MatMul"))
    network.load_state_dict(stored | {f"{3 * len(_LAYERS) + 1}.weight": stored[dense[1]].T}, strict=False)
    with torch.no_grad():
        for number, (_, weight, bias) in enumerate(convolutions):
            convolution, normalisation, _ = layer = network[3 * number : 3 * number + 3]
            convolution.weight.copy_(stored[weight])
            variance, mean = torch.var_mean(convolution(inputs), (0, 2, 3))
            normalisation.weight.copy_(variance.sqrt())
            normalisation.bias.copy_(mean + stored[bias])
            inputs = layer(inputs)
    return network


def train(start: Path, examples: Examples, steps: int, on_step: Callable[[float], None]) -> nn.Sequential:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # tiny gradients would slow the processor several times over
    network = resumed(start, torch.from_numpy(examples.faces(_HARD_POOL // 4).inputs))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps, pct_start=0.08)
    # Random backgrounds are too easy, so the most face-like ones so far are shown again.
    pool = torch.from_numpy(examples.backgrounds(_HARD_POOL))
    face_like = torch.zeros(_HARD_POOL)
    for _ in range(steps):
        faces, fresh = examples.faces(_FACES), torch.from_numpy(examples.backgrounds(_BACKGROUNDS))
        hard = torch.multinomial(face_like.sigmoid() + 1e-3, _HARD_BACKGROUNDS)
        inputs = torch.cat([torch.from_numpy(faces.inputs), fresh, pool[hard]])
        outputs = network(inputs.contiguous(memory_format=torch.channels_last))
        loss = _loss(outputs, faces)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        scores = outputs[_FACES:, window.IS_FACE].detach()
        face_like[hard] = scores[_BACKGROUNDS:]
        easiest = face_like.topk(_BACKGROUNDS, largest=False).indices
        pool[easiest], face_like[easiest] = fresh, scores[:_BACKGROUNDS]
        on_step(loss.item())
    return network.eval()


def _loss(outputs: Tensor, faces: Batch) -> Tensor:
    """`outputs` has a row for each face, then for each background."""
    count = len(faces.inputs)
    miss = torch.view_as_complex(outputs[:count, window.OFFSETS].reshape(count, 5, 2).contiguous())
    miss = miss - torch.from_numpy(faces.offsets)
    features = torch.from_numpy(window.FEATURES).to(torch.complex64)
    feature_miss = (miss[:, :1] + miss[:, 1:2]) / 2 + features * (miss[:, 1:2] - miss[:, :1])
    seen = torch.from_numpy(faces.features_seen) + 1e-3
    size = torch.from_numpy(abs(faces.offsets[:, 3:].sum(1) - faces.offsets[:, :2].sum(1) + 2.3j) / 2.3)
    error = ((feature_miss.abs() ** 2 * seen).sum(1) / seen.sum(1) + 1e-6).sqrt() / size
    log_error = outputs[:count, window.LOG_ERROR] + window.USUAL_LOG_ERROR
    is_face = (torch.arange(len(outputs)) < count).float()
    return (
        4 * (miss.abs().mean(1) / size).mean()
        + (error + 0.05).log().mean()  # a logarithm, so that hopeless windows do not drown the rest
        + 0.2 * (error.detach() / log_error.exp() + log_error).mean()
        + 2 * functional.binary_cross_entropy_with_logits(outputs[:, window.IS_FACE], is_face)
        + 2
        * functional.binary_cross_entropy_with_logits(
            outputs[:count, window.COVERED], torch.from_numpy(faces.covered)
        )
    )


def export(network: nn.Sequential, file: Path) -> None:
    example = torch.zeros(1, 2, window.SIZE, window.SIZE)
    rows = {"windows": {0: "rows"}, "outputs": {0: "rows"}}
    torch.onnx.export(
        network,
        (example,),
        file,
        input_names=["windows"],
        output_names=["outputs"],
        dynamic_axes=rows,
        dynamo=False,
    )
