"""An engine finds faces and describes them. Each half loads when first used."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from portico.vision.describer import Describer
from portico.vision.finding.finder import Finder

EngineName = Literal["neural", "sift"]


@dataclass(eq=False)
class Engine:
    name: EngineName
    load_finder: Callable[[], Finder]
    load_describer: Callable[[], Describer]

    @cached_property
    def finder(self) -> Finder:
        return self.load_finder()

    @cached_property
    def describer(self) -> Describer:
        return self.load_describer()
