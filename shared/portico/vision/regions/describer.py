"""The `sift` engine's describer: the paper's local times global similarity, made to bear real doorways."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from portico.packing import pack
from portico.vision.describer import Arrays, Strangers
from portico.vision.face import Face
from portico.vision.geometry import Floats, Points
from portico.vision.parts import worth
from portico.vision.regions import published
from portico.vision.regions.model import RegionModel, face_keypoints
from portico.vision.regions.normalising import log_brightness
from portico.vision.regions.places import PLACES, SHIFTS, cell_map, seen_weights
from portico.vision.regions.scoring import agreement, combined, place_similarities, shared_keypoints
from portico.vision.sift import unit_length

_REVISION = 1  # raise it when a change of code changes templates or scores
_BLOCK = 128  # templates compared in one go: their cosines then fit the processor's cache
_KEYPOINT_FACES = 3  # a passage's best faces whose keypoints are matched; each costs a pass over the gallery
_UNIT = 127  # a unit vector's entries are stored as whole numbers up to this
_CELL_SCALE = 180  # the square root of a cell, times this, fills a byte


class RegionDescriber:
    def __init__(self, model: RegionModel | None = None) -> None:
        self.model = model or RegionModel.shipped()

    @cached_property
    def model_hash(self) -> str:
        return hashlib.sha256(pack((_REVISION, astuple(self.model)))).hexdigest()[:16]

    def template(self, face: Face) -> Arrays:
        brightness = log_brightness(face)
        places = self.model.personal_descriptors(cell_map(brightness, face.visible))
        return {"places": _stored(places), **self._keypoints(face, brightness)}

    def describe(self, faces: Sequence[Face]) -> Arrays:
        """The mean of the faces' cell maps, and the keypoints of the best face."""
        brightness = [log_brightness(face) for face in faces]
        weights = np.array([worth(face) for face in faces], np.float32)
        maps = np.array(
            [cell_map(values, face.visible) for values, face in zip(brightness, faces, strict=True)]
        )
        best = int(weights.argmax())
        return {
            "cells": _stored_cells(np.tensordot(weights / weights.sum(), maps, 1)),
            "weight": weights.sum(keepdims=True),
            "worth": weights.max(keepdims=True),
            "visible": np.packbits(faces[best].visible, axis=1),
            **self._keypoints(faces[best], brightness[best]),
        }

    def glance(self, face: Face) -> Floats:
        return unit_length(
            self.model.personal_descriptors(cell_map(log_brightness(face), face.visible)).ravel()
        )

    def condense(self, templates: Sequence[Arrays]) -> Sequence[Arrays]:
        return templates

    def new_index(self, strangers: Strangers | None = None) -> "RegionIndex":
        return RegionIndex(self.model)

    def _keypoints(self, face: Face, brightness: Floats) -> Arrays:
        features = face_keypoints(face, brightness)
        return {
            "points": np.rint(features.points.view(float)).astype(np.uint8),
            "descriptors": _stored(self.model.shortened(features.descriptors)),
        }


@dataclass(frozen=True, slots=True)
class _Block:
    places: Floats  # (places, length, templates)
    known: NDArray[np.bool_]  # (places, templates)
    keypoints: published.PaddedFeatures


class RegionIndex:
    def __init__(self, model: RegionModel) -> None:
        self._model = model
        self._place_weights = model.weights[published.region_of(PLACES, model.centres)]
        self._templates: list[Arrays] = []
        self._blocks: list[_Block] = []  # laid out when first needed

    def add(self, templates: Sequence[Arrays]) -> None:
        del self._blocks[len(self._templates) // _BLOCK :]
        self._templates += templates

    def remove(self, rows: Sequence[int]) -> None:
        gone = set(rows)
        del self._blocks[min(gone, default=len(self._templates)) // _BLOCK :]
        self._templates = [template for row, template in enumerate(self._templates) if row not in gone]

    def scores(self, evidence: Sequence[Arrays]) -> Floats:
        descriptors, seen = self._model.place_descriptors(_fused_cells(evidence), SHIFTS)
        in_view = seen_weights(seen[:, len(SHIFTS) // 2])
        best = sorted(evidence, key=lambda piece: -piece["worth"][0])[:_KEYPOINT_FACES]
        faces = [
            (
                _points(piece),
                _restored(piece["descriptors"]),
                np.unpackbits(piece["visible"], axis=1).view(bool),
            )
            for piece in best
        ]
        scores = [np.zeros(0)]
        for block in self._laid_out():
            above_chance = (
                place_similarities(descriptors, in_view, block.places) - self._model.chance[:, None]
            )
            shared = np.mean([shared_keypoints(block.keypoints, *face) for face in faces], axis=0)
            local = agreement(above_chance * block.known, self._place_weights * in_view)
            scores.append(combined(local, shared))
        return np.concatenate(scores)

    def _laid_out(self) -> list[_Block]:
        for start in range(len(self._blocks) * _BLOCK, len(self._templates), _BLOCK):
            some = self._templates[start : start + _BLOCK]
            places = _restored(np.stack([template["places"] for template in some], axis=-1))
            keypoints = published.padded(
                [_points(template) for template in some],
                [_restored(template["descriptors"]) for template in some],
            )
            self._blocks.append(_Block(places, places.any(axis=1), keypoints))
        return self._blocks


def _fused_cells(evidence: Sequence[Arrays]) -> Floats:
    """One map for the whole track. A cell counts as seen as far as any piece of evidence saw it."""
    maps = (np.array([piece["cells"] for piece in evidence]) * np.float32(1 / _CELL_SCALE)) ** 2
    total = np.tensordot(np.concatenate([piece["weight"] for piece in evidence]), maps, 1)
    fused: Floats = total * (maps[..., -1:].max(0) / (total[..., -1:] + 1e-9))
    return fused


def _stored_cells(cells: Floats) -> NDArray[np.uint8]:
    stored: NDArray[np.uint8] = np.rint(np.sqrt(cells) * _CELL_SCALE).clip(0, 255).astype(np.uint8)
    return stored


def _stored(vectors: Floats) -> NDArray[np.int8]:
    stored: NDArray[np.int8] = np.rint(vectors * _UNIT).astype(np.int8)
    return stored


def _restored(vectors: NDArray[np.int8]) -> Floats:
    return vectors * np.float32(1 / _UNIT)


def _points(arrays: Arrays) -> Points:
    return arrays["points"].astype(float).view(complex)
