"""The motion gate: what changed in a thumbnail, leaving out noise, light and overlays."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from portico.vision.face import Mask, Picture
from portico.vision.geometry import Box

CELLS = 64  # along the thumbnail's longer side: a 40-pixel face at 1080p still covers two cells

_LEAST_CHANGE = 4  # grey levels; coding moves a still cell by up to 3
_LEAST_CONTRAST = 0.06  # of a cell's own level, on top: glare and soft shadows grow with brightness
_NOISE_MULTIPLE = 6  # times the median change of a still cell, which is four standard deviations
_MOST_NOISE = 4  # so that a shaking or filled picture cannot blind the gate
_LEAST_CELLS = 3  # the smallest face covers at least this many
_TONES = 32  # bands of about a hundred cells: enough for a median that a walker does not move
_DRIFT = 0.1  # the share of a still frame that is blended in, so that slow light never adds up
_MOST_BOXES = 4
_OVERLAY_CELLS = 4  # a clock's digits are at most this tall
_OVERLAY_MARGIN = 0.25  # and lie within this share of the top or bottom
_RESTLESS = 2.5  # changes within about _MEMORY seconds that mark a cell as an overlay's
_MEMORY = 120
_LONGEST_STAY = 900  # seconds after which what came and kept still is part of the room

Levels = NDArray[np.float32]


class Gate:
    """Watches thumbnails of one size. Boxes are in cells."""

    def __init__(self, first: Picture, at: float, zone: tuple[tuple[float, float], ...]) -> None:
        self.in_zone = _zone_mask(first.shape, zone)
        self.last: Levels = first.astype(np.float32)  # as last passed on
        self.room: Levels = self.last.copy()  # with nobody in it
        self.restless: Levels = np.zeros_like(self.last)
        self.foreground: Mask = np.zeros(first.shape, np.bool_)
        self.moved_at = np.full(first.shape, -np.inf)
        self.noise, self.aged_at = 0.0, at

    def changes(self, thumbnail: Picture, at: float, frames: int = 1) -> list[Box]:
        """`frames`: how many analysed ones it stands for, since light drifts in undecoded time too."""
        now, drift = thumbnail.astype(np.float32), 1 - (1 - _DRIFT) ** frames
        difference, moved = self._compare(now, self.last)
        # A lower quartile, since a near face may fill over half of the picture; it is half the median.
        self.noise += 0.2 * (min(2 * _quantile(difference, 0.25), _MOST_NOISE) - self.noise)
        boxes = self._boxes(moved, at) if moved.any() else []
        if boxes:
            self.last = now
        else:
            cv2.accumulateWeighted(now, self.last, drift)
            np.copyto(self.last, now, where=self.restless >= _RESTLESS)
        self._learn_room(moved if boxes else None, at, drift)
        return boxes

    @property
    def occupied(self) -> bool:
        """Whether something as large as a person came and has not left."""
        return bool(np.count_nonzero(self.foreground & self.in_zone) > _OVERLAY_CELLS**2)

    def occupants(self) -> list[Box]:
        """Around each thing that came and has not left."""
        return [box for box in _patches(self.foreground) if self.in_zone[box.region].any()]

    def _learn_room(self, moved: Mask | None, at: float, drift: float) -> None:
        if moved is not None:
            self.moved_at[moved] = at
            self.foreground = self._compare(self.last, self.room)[1]
        if self.foreground.any():
            part_of_room = (at - self.moved_at > _LONGEST_STAY) | (self.restless >= _RESTLESS)
            np.copyto(self.room, self.last, where=part_of_room)
            self.foreground &= ~part_of_room
        cv2.accumulateWeighted(self.last, self.room, drift, (~self.foreground).view(np.uint8))

    def _compare(self, now: Levels, before: Levels) -> tuple[Levels, Mask]:
        """How far each cell moved, less a change of exposure if that explains more; and which did."""
        limit = max(_LEAST_CHANGE, _NOISE_MULTIPLE * self.noise) + _LEAST_CONTRAST * self.last
        plain = cast(Levels, cv2.absdiff(now, before))
        if not (count := np.count_nonzero(moved := plain > limit)):
            return plain, moved
        evened = cast(Levels, cv2.absdiff(now, _exposed_like(before, now)))
        still_moved = evened > limit
        return (evened, still_moved) if np.count_nonzero(still_moved) < count else (plain, moved)

    def _boxes(self, moved: Mask, at: float) -> list[Box]:
        self.restless *= np.float32(np.exp((self.aged_at - at) / _MEMORY))
        self.aged_at = at
        boxes = []
        for box in _patches(moved):
            patch = box.region
            cells = moved[patch] & self.in_zone[patch]
            in_margin = min(box.y + box.height, len(moved) - box.y) <= _OVERLAY_MARGIN * len(moved)
            if in_margin and box.height <= _OVERLAY_CELLS + 2:
                cells &= self.restless[patch] < _RESTLESS
                self.restless[patch] += 1
            if np.count_nonzero(cells) >= _LEAST_CELLS:
                boxes.append(box)
        boxes.sort(key=lambda box: -box.area)
        if len(boxes) > _MOST_BOXES:
            boxes[_MOST_BOXES - 1 :] = [Box.around(boxes[_MOST_BOXES - 1 :])]
        return boxes


def _patches(cells: Mask) -> list[Box]:
    """Around each group of neighbouring cells, with a margin of one."""
    joined = cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8))
    outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [Box(*cv2.boundingRect(outline)) for outline in outlines]


def _exposed_like(before: Levels, now: Levels) -> Levels:
    """Cameras change gain, black level and gamma together, so each tone moves by its own median."""
    by_tone = before.argsort(axis=None)
    bands = by_tone[by_tone.size % _TONES :].reshape(_TONES, -1)
    middle = bands.shape[1] // 2
    shifts = np.partition((now - before).take(bands), middle)[:, middle]
    shifted = np.empty(before.size, np.float32)  # in order of tone, interpolation has no need to search
    shifted[by_tone] = np.interp(before.take(by_tone), before.take(bands[:, middle]), shifts)
    return before + shifted.reshape(before.shape)


def _quantile(values: Levels, share: float) -> float:
    rank = int(values.size * share)
    return float(np.partition(values, rank, axis=None)[rank])


def _zone_mask(shape: tuple[int, ...], zone: tuple[tuple[float, float], ...]) -> Mask:
    if not zone:
        return np.ones(shape, np.bool_)
    mask = np.zeros(shape, np.uint8)
    cv2.fillPoly(mask, [(np.array(zone) * shape[::-1]).astype(np.int32)], 1)
    return mask.view(np.bool_)
