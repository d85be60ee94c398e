"""Steadying a correction over time, without lagging behind the light.

The correction is estimated on key frames: five a second, and more while the light changes fast. Each key's estimate is
averaged with those before and after it. Weights fall with the time between two keys, and with the change of light
between them, so the average is long in steady light and short while a lamp comes on. Frames between keys interpolate.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import cv2
import numpy as np

from uie_lightning.enhance.correctors import TwoStepCorrector

GLIMPSE_SIZE = (96, 96)

_TIME_CONSTANT = 1.0
_KEY_INTERVAL = 0.2
# Frames wait in memory for the keys that follow them.
_LOOK_AHEAD = 0.8
_LOOK_AHEAD_BYTES = 400_000_000
# Changes of light are shares of full scale. Drift is how much a moving camera brings in a second.
_KEY_CHANGE = 0.012
_DRIFT = 0.06
_CHANGE_CONSTANT = 0.01
# The share of the picture that an average may burn out beyond what the key's own estimate does.
_EXTRA_CLIPPING = 0.005
# A cut changes a coarse copy of the picture by this share of full scale, and by several times its recent changes.
_CUT_CHANGE = 0.03
_CUT_RATIO = 3.0


class Frame(Protocol):
    @property
    def seconds(self) -> float: ...

    @property
    def nbytes(self) -> int: ...

    def glimpse(self) -> np.ndarray:
        """Pixels sampled on a grid of `GLIMPSE_SIZE`, which costs the same at any frame size."""

    def pixels(self) -> np.ndarray: ...


AnyFrame = TypeVar("AnyFrame", bound=Frame)


@dataclass
class _Seen(Generic[AnyFrame]):
    frame: AnyFrame
    glimpse: np.ndarray
    light: np.ndarray


@dataclass
class _Key(Generic[AnyFrame]):
    # The frames since the key before, ending with this one.
    frames: list[AnyFrame]
    glimpse: np.ndarray
    estimate: np.ndarray
    # How much of its weight an estimate keeps on passing between the key before and this one.
    link: float

    @property
    def seconds(self) -> float:
        return self.frames[-1].seconds


def steady(frames: Iterable[AnyFrame], corrector: TwoStepCorrector) -> Iterator[tuple[AnyFrame, np.ndarray]]:
    """Each frame with its coefficients, in order."""
    earlier = None
    for key, average in _averages(_keys(frames, corrector)):
        coefficients, seconds = _limit_clipping(key, average, corrector), key.seconds
        start, before = earlier or (seconds, coefficients)
        for frame in key.frames[:-1]:
            yield frame, before + (coefficients - before) * ((frame.seconds - start) / (seconds - start))
        yield key.frames[-1], coefficients
        earlier = seconds, coefficients


def _keys(frames: Iterable[AnyFrame], corrector: TwoStepCorrector) -> Iterator[_Key[AnyFrame]]:
    cuts = _CutDetector()
    waiting: list[_Seen[AnyFrame]] = []
    last: _Seen[AnyFrame] | None = None

    def close(*, cut: bool = False) -> _Key[AnyFrame]:
        nonlocal last
        seen, link = waiting[-1], 0.0
        if last and not cut:
            elapsed = seen.frame.seconds - last.frame.seconds
            change = max(0, _change(seen, last) - _DRIFT * elapsed)
            link = math.exp(-elapsed / _TIME_CONSTANT - change / _CHANGE_CONSTANT)
        key = _Key([one.frame for one in waiting], seen.glimpse, corrector.estimate(seen.frame.pixels()), link)
        last = seen
        waiting.clear()
        return key

    for frame in frames:
        glimpse = frame.glimpse()
        coarse = cv2.resize(glimpse, (12, 12), interpolation=cv2.INTER_AREA).astype(np.float32)
        coarse /= np.iinfo(glimpse.dtype).max
        seen, cut = _Seen(frame, glimpse, _light(coarse)), cuts.starts_shot(coarse)
        # The frames before a sudden change must not lean towards what follows it.
        if waiting and (cut or _change(seen, waiting[-1]) > _KEY_CHANGE):
            yield close()
        waiting.append(seen)
        if (
            last is None
            or cut
            or frame.seconds - last.frame.seconds >= _KEY_INTERVAL - 1e-6
            or _change(seen, last) > _KEY_CHANGE
            or len(waiting) * frame.nbytes >= _LOOK_AHEAD_BYTES / 2
        ):
            yield close(cut=cut)
    if waiting:
        yield close()


def _averages(keys: Iterator[_Key[AnyFrame]]) -> Iterator[tuple[_Key[AnyFrame], np.ndarray]]:
    """The past is one running sum, and the future is the keys that wait."""
    ahead: deque[_Key[AnyFrame]] = deque()
    past_sum: np.ndarray | float = 0.0
    past_weight = 0.0
    while True:
        while not _sees_far_enough(ahead) and (arrived := next(keys, None)):
            ahead.append(arrived)
        if not ahead:
            return
        key = ahead.popleft()
        past_sum, past_weight = key.estimate + past_sum * key.link, 1 + past_weight * key.link
        total, weights, weight = past_sum, past_weight, 1.0
        for later in ahead:
            weight *= later.link
            total, weights = total + later.estimate * weight, weights + weight
        yield key, total * (1 / weights)


def _sees_far_enough(keys: deque[_Key[AnyFrame]]) -> bool:
    held = sum(frame.nbytes for key in keys for frame in key.frames)
    return bool(keys) and (keys[-1].seconds - keys[0].seconds >= _LOOK_AHEAD - 1e-6 or held >= _LOOK_AHEAD_BYTES / 2)


def _limit_clipping(key: _Key[AnyFrame], average: np.ndarray, corrector: TwoStepCorrector) -> np.ndarray:
    """Move the average towards the key's own estimate, as far as it takes not to clip more than that does."""

    def clipped(coefficients: np.ndarray) -> float:
        pixels = corrector.apply(key.glimpse, coefficients)
        below = cv2.inRange(pixels, (0,) * 3, (0.995 * np.iinfo(pixels.dtype).max,) * 3)
        return 1 - cv2.countNonZero(below) / below.size

    if (found := clipped(average)) <= _EXTRA_CLIPPING:
        return average
    allowed = clipped(key.estimate) + _EXTRA_CLIPPING
    if found <= allowed:
        return average
    steps = (key.estimate + (average - key.estimate) * share for share in (0.8, 0.6, 0.4, 0.2))
    return next((step for step in steps if clipped(step) <= allowed), key.estimate)


def _light(coarse: np.ndarray) -> np.ndarray:
    """Each channel's mean, and that of its brightest tenth, where a lamp shows first."""
    ordered = np.sort(coarse.reshape(-1, 3), axis=0)
    return np.concatenate([ordered.mean(0), ordered[-len(ordered) // 10 :].mean(0)])


def _change(one: _Seen[AnyFrame], other: _Seen[AnyFrame]) -> float:
    return float(np.abs(one.light - other.light).max())


class _CutDetector:
    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._usual_change = 0.0

    def starts_shot(self, coarse: np.ndarray) -> bool:
        previous, self._previous = self._previous, coarse
        if previous is None:
            return True
        change = float(cv2.absdiff(coarse, previous).mean())
        threshold = max(_CUT_CHANGE, _CUT_RATIO * self._usual_change)
        self._usual_change += 0.3 * (min(change, threshold) - self._usual_change)
        return change > threshold
