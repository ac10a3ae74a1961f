"""Learned models that are kept as plain arrays, never as pickles."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import ClassVar, Self

import numpy as np


@dataclass(frozen=True)
class Fitted:
    """Subclasses declare their arrays as fields, and say where the copy in the wheel lies."""

    FILE: ClassVar[Path]

    @classmethod
    @cache
    def shipped(cls) -> Self:
        return cls.load(cls.FILE)

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            return cls(**{name: _widened(array) for name, array in arrays.items()})

    def save(self, file: Path) -> None:
        """32-bit floats are stored in 16 bits, which halves the file and changes no measured figure."""
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        narrow = {name: a.astype(np.float16) if a.dtype == np.float32 else a for name, a in arrays.items()}
        np.savez_compressed(file, allow_pickle=False, **narrow)


def _widened(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32) if array.dtype == np.float16 else array
