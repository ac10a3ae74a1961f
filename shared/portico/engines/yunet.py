"""YuNet (Wu, Peng, Yu 2023) on ONNX Runtime, at any picture size."""

from pathlib import Path

import cv2
import numpy as np
import onnx

from portico.vision.face import Location, Picture
from portico.vision.geometry import Floats, Points
from portico.vision.runtime import DEFAULT_PROVIDER, open_session

_STRIDES = (8, 16, 32)
_MIN_SCORE = 0.1  # low enough for half faces; the landmark network checks each proposal
_MAX_OVERLAP = 0.3


class YuNet:
    narrowest = 13
    finds_cut_faces = True  # but its landmarks on them are squeezed into the picture

    def __init__(self, file: Path, provider: str = DEFAULT_PROVIDER) -> None:
        model = onnx.load(file)
        # The file declares 640×640, but the network takes any multiple of 32.
        shape = model.graph.input[0].type.tensor_type.shape
        shape.dim[2].dim_param, shape.dim[3].dim_param = "height", "width"
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
        del model.graph.value_info[:]
        self._session = open_session(model.SerializeToString(), file.name, provider)
        self._outputs = [f"{kind}_{stride}" for stride in _STRIDES for kind in ("cls", "obj", "bbox", "kps")]

    def detect(self, picture: Picture) -> list[Location]:
        """Finds faces of about 10 to 300 pixels, surest first."""
        height, width = picture.shape[:2]
        padded = np.zeros((1, 3, -(-height // 32) * 32, -(-width // 32) * 32), np.float32)
        padded[0, :, :height, :width] = picture if picture.ndim == 2 else picture.transpose(2, 0, 1)
        outputs = self._session.run(self._outputs, {"input": padded})
        levels = [
            _decode(stride, padded.shape[3] // stride, *(output[0] for output in outputs[4 * level :][:4]))
            for level, stride in enumerate(_STRIDES)
        ]
        scores, boxes, landmarks = map(np.concatenate, zip(*levels, strict=True))
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, _MAX_OVERLAP)
        return [Location(landmarks[row]) for row in kept]


def _decode(
    stride: int, width: int, face: Floats, thing: Floats, box: Floats, points: Floats
) -> tuple[Floats, Floats, Points]:
    """The scores, boxes and landmarks of one level's likely cells. It is `width` cells wide."""
    squared_scores = (face * thing)[:, 0]
    cells = np.flatnonzero(squared_scores > _MIN_SCORE**2)
    corners = np.column_stack([cells % width, cells // width]).astype(float)
    sizes = np.exp(box[cells, 2:])
    boxes = np.hstack([corners + box[cells, :2] - sizes / 2, sizes])
    landmarks = points[cells].astype(float).view(complex) + corners.view(complex)
    return squared_scores[cells], boxes * stride, landmarks * stride
