"""A picture of how one track was aligned: raw frames, anchor matches, aligned faces and the fused face."""

from typing import cast

import cv2
import numpy as np

from portico.vision.anchors.features import find_features
from portico.vision.anchors.model import FaceModel
from portico.vision.anchors.voting import match_anchors
from portico.vision.exposure import brightened, level_of
from portico.vision.face import Face, Location, Picture, as_grey, inside, warp
from portico.vision.finding.finder import Finder
from portico.vision.fusion import mosaic, well_lit
from portico.vision.geometry import Similarity
from portico.vision.tracking.observation import Observation
from portico.vision.tracking.track import Report

_TILE, _LABEL, _MARGIN = 168, 22, 4
_BACKGROUND, _INK = (36, 32, 30), (235, 235, 235)
_GOOD, _BAD, _MATCH = (110, 220, 90), (80, 80, 240), (40, 200, 255)


class ContactSheet:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._columns: list[Picture] = []

    def add(self, picture: Picture, seen: Observation) -> None:
        aligned = _face_tile(self._finder.face(picture, seen.location)) if seen.aligned else _blank()
        picture = brightened(picture, level_of(as_grey(picture)[seen.location.box.region]))
        tiles = (_frame_tile(picture, seen), _match_tile(picture, seen.location), aligned)
        verdict = f"error {seen.error:.2f}" if seen.aligned else "not aligned"
        labels = (f"frame {seen.index}", "anchor matches", verdict)
        self._columns.append(np.vstack([_labelled(*cell) for cell in zip(tiles, labels, strict=True)]))

    def picture(self, best: Report | None) -> Picture:
        """Its last column is the best face, alone and as it is sent to be named."""
        single = _face_tile(best.faces[0]) if best else _blank()
        fused = _face_tile(best.fused or mosaic(best.faces)) if best else _blank()
        cells = (_blank(), ""), (single, "one frame"), (fused, "fused")
        return np.hstack([*self._columns, np.vstack([_labelled(*cell) for cell in cells])])


def _frame_tile(picture: Picture, seen: Observation) -> Picture:
    height, width = picture.shape[:2]
    scale = _TILE / max(height, width)
    to_tile = Similarity(scale, (_TILE * (1 + 1j) - scale * complex(width, height)) / 2)
    tile = _view(picture, to_tile)
    box = Location(to_tile(seen.location.landmarks)).box
    cv2.rectangle(
        tile,
        [round(side) for side in (box.x, box.y, box.width, box.height)],
        _GOOD if seen.aligned else _BAD,
    )
    return tile


def _match_tile(picture: Picture, location: Location) -> Picture:
    """Each keypoint is joined to where the alignment puts its anchor; circles are the landmarks."""
    scale = _TILE / (3.6 * location.unit)
    to_tile = Similarity(scale, _TILE / 2 * (1 + 1j) - scale * location.centre)
    tile = _view(picture, to_tile)
    features = find_features(as_grey(picture), location.box, location.box.width)
    matches = match_anchors(features, FaceModel.shipped())
    anchors = location.face_to_frame.then(to_tile)(matches.anchors)
    for point, anchor in zip(to_tile(matches.points), anchors, strict=True):
        cv2.line(tile, _pixel(point), _pixel(anchor), _MATCH, 1, cv2.LINE_AA)
        cv2.circle(tile, _pixel(point), 2, _MATCH, cv2.FILLED, cv2.LINE_AA)
    for landmark in to_tile(location.landmarks):
        cv2.circle(tile, _pixel(landmark), 4, _GOOD, 1, cv2.LINE_AA)
    return tile


def _face_tile(face: Face) -> Picture:
    shown = np.where(
        face.visible[..., None], _coloured(well_lit(face).image), np.array(_BACKGROUND, np.uint8)
    )
    return cast(Picture, cv2.resize(shown, (_TILE, _TILE)))


def _view(picture: Picture, to_tile: Similarity) -> Picture:
    tile = _coloured(warp(picture, to_tile, _TILE))
    tile[~inside(picture.shape, to_tile, _TILE)] = _BACKGROUND
    return tile


def _labelled(tile: Picture, label: str) -> Picture:
    cell = cv2.copyMakeBorder(tile, _LABEL, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT, value=_BACKGROUND)
    cv2.putText(cell, label, (_MARGIN, _LABEL - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _INK, 1, cv2.LINE_AA)
    return cast(Picture, cell)


def _blank() -> Picture:
    return np.full((_TILE, _TILE, 3), _BACKGROUND, np.uint8)


def _coloured(picture: Picture) -> Picture:
    return picture if picture.ndim == 3 else np.dstack([picture] * 3)


def _pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)
