"""What photos and video ask of a model: a correction of a picture of any size."""

import copy
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from uie_lightning.enhance.controls import Controls
from uie_lightning.enhance.grade import Grade, slate_colour
from uie_lightning.enhance.pixels import limit_size

SLATE_SIDE = 1024


class Corrector(ABC):
    """Takes and returns sRGB pixels: H×W×3, uint8 or uint16. Threads may share one."""

    light = False
    """Whether a photo takes it about as long as it takes a codec."""
    grade: Grade | None = None

    @abstractmethod
    def correct(self, pixels: np.ndarray) -> np.ndarray: ...

    def graded(self, grade: Grade | None) -> Self:
        other = copy.copy(self)
        other.grade = grade
        return other

    def adjusted(self, controls: Controls, slate: np.ndarray | None = None) -> Self:
        """With the controls folded in, apart from the strength. `slate` is the picture that shows their white."""
        if controls.white is None or slate is None:
            return self.graded(Grade.of(controls))
        # White is judged after the red, and before the controls that are meant to tint it.
        seen = self.adjusted(Controls(red=controls.red)).correct(limit_size(slate, SLATE_SIDE))
        return self.graded(Grade.of(controls, slate_colour(seen, controls.white)))


class TwoStepCorrector(Corrector):
    """Estimates coefficients from a small copy and then applies them, so video can average them in between."""

    @abstractmethod
    def estimate(self, pixels: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def apply(self, pixels: np.ndarray, coefficients: np.ndarray) -> np.ndarray: ...

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        return self.apply(pixels, self.estimate(pixels))
