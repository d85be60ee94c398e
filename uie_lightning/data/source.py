"""What the data module needs from a dataset."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType

import numpy as np


@dataclass(frozen=True)
class Sample:
    name: str
    maps: dict[str, np.ndarray]
    """Channels×H×W: uint8 `input` and `target`, or what `batches.as_images` makes an input from."""
    group: str = ""
    coefficients: dict[str, np.ndarray] = field(default_factory=dict)
    item: str = ""
    """The name of the item that it is a variant of."""


class Source(ABC):
    """Named items, which splits divide. Each gives `variants` samples: a scene gives one for each type of water."""

    name: str
    files: dict[str, tuple[Path, ...]]
    """The pictures of each item: its input and reference, or its scene."""
    variants = 1
    has_references = True
    is_subset = False
    official_test: list[str] | None = None
    notes: Mapping[str, int] = MappingProxyType({})
    """Counts to record with the results."""

    def made_from(self, name: str) -> tuple[Path, ...]:
        """Every file that the item's samples depend on."""
        return self.files[name]

    @abstractmethod
    def load(self, name: str, variant: int, size: int | None, *, training: bool) -> Sample: ...
