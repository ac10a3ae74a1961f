"""Scoring a passage against every template, a block of templates at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from portico.vision.describer import Arrays
from portico.vision.geometry import Floats
from portico.vision.regions.keypoints import Flags, PaddedFeatures, padded, region_of
from portico.vision.regions.model import RegionModel
from portico.vision.regions.places import PLACES, SHIFTS, seen_weights
from portico.vision.regions.scoring import agreement, combined, place_similarities, shared_keypoints
from portico.vision.regions.storing import restore_cells, restore_keypoints, restore_vectors

_BLOCK = 128  # templates compared in one go: their cosines then fit the processor's cache
_KEYPOINT_FACES = 3  # a passage's best faces whose keypoints are matched; each costs a pass over the gallery


@dataclass(frozen=True, slots=True)
class _Block:
    places: Floats  # (places, length, templates)
    known: Flags  # (places, templates): whether the enrolled photo showed the place
    keypoints: PaddedFeatures

    @classmethod
    def of(cls, templates: Sequence[Arrays]) -> Self:
        places = restore_vectors(np.stack([template["places"] for template in templates], axis=-1))
        points, descriptors = zip(*map(restore_keypoints, templates), strict=True)
        return cls(places, np.asarray(places.any(axis=1)), padded(points, descriptors))


class RegionIndex:
    def __init__(self, model: RegionModel) -> None:
        self._model = model
        self._place_weights = model.weights[region_of(PLACES, model.centres)]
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
        faces = [(*restore_keypoints(piece), np.unpackbits(piece["visible"], 1).view(bool)) for piece in best]
        scores: list[Floats] = [np.zeros(0)]
        for block in self._laid_out():
            alike = place_similarities(descriptors, in_view, block.places)
            above_chance = (alike - self._model.chance[:, None]) * block.known
            shared = np.mean([shared_keypoints(block.keypoints, *face) for face in faces], axis=0)
            scores.append(combined(agreement(above_chance, self._place_weights * in_view), shared))
        return np.concatenate(scores)

    def _laid_out(self) -> list[_Block]:
        for start in range(len(self._blocks) * _BLOCK, len(self._templates), _BLOCK):
            self._blocks.append(_Block.of(self._templates[start : start + _BLOCK]))
        return self._blocks


def _fused_cells(evidence: Sequence[Arrays]) -> Floats:
    """One map for the whole track. A cell counts as seen as far as any piece of evidence saw it."""
    maps = restore_cells(np.array([piece["cells"] for piece in evidence]))
    total = np.tensordot(np.concatenate([piece["worth"] for piece in evidence]), maps, 1)
    fused: Floats = total * (maps[..., -1:].max(0) / (total[..., -1:] + 1e-9))
    return fused
