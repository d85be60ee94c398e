"""Steadying a correction over time."""

import math

import cv2
import numpy as np

from uie_lightning.enhance.correctors import TwoStepCorrector
from uie_lightning.enhance.pixels import shrink

_TIME_CONSTANT = 0.7
# The average moves too slowly to gain from more than five estimates a second.
_ESTIMATE_INTERVAL = 0.2
# A cut changes a coarse copy of the picture by this share of full scale, and by several times its recent changes.
_CUT_CHANGE = 0.03
_CUT_RATIO = 3.0


class SmoothedEstimates:
    """An exponential average of a corrector's coefficients, which starts afresh at each cut."""

    def __init__(self, corrector: TwoStepCorrector) -> None:
        self._corrector = corrector
        self._cuts = CutDetector()

    def correct(self, pixels: np.ndarray, seconds: float) -> np.ndarray:
        return self._corrector.apply(pixels, self.update(pixels, seconds))

    def update(self, pixels: np.ndarray, seconds: float) -> np.ndarray:
        cut = self._cuts.starts_shot(pixels)
        if cut or seconds - self._estimated_at >= _ESTIMATE_INTERVAL:
            self._latest = self._corrector.estimate(pixels)
            self._estimated_at: float = seconds
        if cut:
            self._average = self._latest
        else:
            kept = math.exp((self._seconds - seconds) / _TIME_CONSTANT)
            self._average = self._latest + kept * (self._average - self._latest)
        self._seconds: float = seconds
        return self._average


class CutDetector:
    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._usual_change = 0.0

    def starts_shot(self, pixels: np.ndarray) -> bool:
        # Sampling first is enough for so coarse a copy, and costs the same at any frame size.
        coarse = shrink(cv2.resize(pixels, (96, 96), interpolation=cv2.INTER_NEAREST), 12, 12)
        previous, self._previous = self._previous, coarse
        if previous is None:
            return True
        change = float(cv2.absdiff(coarse, previous).mean()) / np.iinfo(pixels.dtype).max
        threshold = max(_CUT_CHANGE, _CUT_RATIO * self._usual_change)
        self._usual_change += 0.3 * (min(change, threshold) - self._usual_change)
        return change > threshold
