"""The `sift` engine's describer: the paper's local times global similarity, made to bear real doorways."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property

import numpy as np

from portico.packing import pack
from portico.vision.describer import Arrays, Strangers
from portico.vision.face import Face
from portico.vision.geometry import Floats
from portico.vision.parts import worth
from portico.vision.regions.index import RegionIndex
from portico.vision.regions.model import RegionModel, face_keypoints
from portico.vision.regions.normalising import log_brightness
from portico.vision.regions.places import cell_map
from portico.vision.regions.storing import store_cells, store_keypoints, store_vectors
from portico.vision.sift import unit_length

_REVISION = 2  # raise it when a change of code changes templates or scores


class RegionDescriber:
    def __init__(self, model: RegionModel | None = None) -> None:
        self.model = model or RegionModel.shipped()

    @cached_property
    def model_hash(self) -> str:
        return hashlib.sha256(pack((_REVISION, astuple(self.model)))).hexdigest()[:16]

    def template(self, face: Face, description: Arrays | None = None) -> Arrays:
        brightness = log_brightness(face)
        places = self.model.personal_descriptors(cell_map(brightness, face.visible))
        return {"places": store_vectors(places), **self._keypoints(face, brightness)}

    def describe(self, face: Face, update: int | None = None) -> Arrays:
        brightness = log_brightness(face)
        return {
            "cells": store_cells(cell_map(brightness, face.visible)),
            "worth": np.array([worth(face)], np.float32),
            "visible": np.packbits(face.visible, axis=1),
            **self._keypoints(face, brightness),
        }

    def descriptor(self, face: Face) -> Floats:
        return unit_length(
            self.model.personal_descriptors(cell_map(log_brightness(face), face.visible)).ravel()
        )

    def condense(self, templates: Sequence[Arrays], weights: Floats) -> Sequence[Arrays]:
        return templates

    def new_index(self, strangers: Strangers | None = None) -> RegionIndex:
        return RegionIndex(self.model)

    def _keypoints(self, face: Face, brightness: Floats) -> Arrays:
        features = face_keypoints(face, brightness)
        return store_keypoints(features.points, self.model.shortened(features.descriptors))
