"""Correcting the frames of one clip."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from uie_lightning.enhance.correctors import Corrector, TwoStepCorrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.enhance.smoothing import SmoothedEstimates
from uie_lightning.media.photo import turn_as_stored, turn_upright
from uie_lightning.media.video_frames import Planes
from uie_lightning.media.video_writer import transcode

_GAIN_CELL = 16
_GAIN_WINDOW = (33, 9)
_MAX_GAIN = 6


def correct_clip(
    source: Path,
    target: Path,
    corrector: Corrector,
    *,
    strength: float = 1.0,
    native: bool = False,
    crf: int,
    preset: str,
    on_frame: Callable[[float], object] = lambda seconds: None,
) -> list[str]:
    """Write the corrected clip, whole or not at all. Returns a warning for each thing that could not be kept."""
    correct = FrameCorrector(corrector, strength=strength, native=native)

    def change(planes: Planes) -> None:
        correct(planes)
        on_frame(planes.seconds)

    return transcode(source, target, change, crf=crf, preset=preset)


class FrameCorrector:
    """Corrects a clip's frames in place, in their order.

    Video stores colour at half the width and height, so the correction is made there, on a quarter of the pixels.
    Full-size luma then follows it, with its detail scaled by the correction's local gain. `native` corrects every
    pixel instead.
    """

    def __init__(self, corrector: Corrector, *, strength: float, native: bool) -> None:
        self._corrector = corrector
        self._strength = strength
        self._native = native
        self._smoothed = SmoothedEstimates(corrector) if isinstance(corrector, TwoStepCorrector) else None
        # Kept between frames, since fresh memory costs more than the arithmetic done in it.
        self._scratch: np.ndarray | None = None

    def __call__(self, planes: Planes) -> None:
        half = planes.blue.shape[::-1]
        if self._native:
            luma, blue, red = self._correct(planes.rgb(), planes)
            planes.luma[:] = luma
            blue, red = cv2.resize(blue, half), cv2.resize(red, half)
        else:
            before = cv2.resize(planes.luma, half, interpolation=cv2.INTER_AREA)
            after, blue, red = self._correct(planes.to_rgb(cv2.merge([before, planes.blue, planes.red])), planes)
            if self._scratch is None:
                self._scratch = np.empty((2, *planes.luma.shape), np.float32)
            _follow(planes.luma, before, after, self._scratch)
        planes.blue[:], planes.red[:] = blue, red

    def _correct(self, stored: np.ndarray, planes: Planes) -> tuple[np.ndarray, ...]:
        pixels = turn_upright(stored, planes.orientation)
        if self._smoothed is None:
            corrected = self._corrector.correct(pixels)
        else:
            corrected = self._smoothed.correct(pixels, planes.seconds)
        return tuple(
            cv2.split(planes.from_rgb(turn_as_stored(blend(pixels, corrected, self._strength), planes.orientation)))
        )


def _follow(luma: np.ndarray, before: np.ndarray, after: np.ndarray, scratch: np.ndarray) -> None:
    """Give `luma` the change that turned its half-size copy `before` into `after`."""
    size, (scaled, offset) = luma.shape[::-1], scratch
    gain = _detail_gain(before, after)
    cv2.resize(after - cv2.resize(gain, before.shape[::-1]) * before, size, offset)
    cv2.resize(gain, size, scaled)
    scaled *= luma
    cv2.add(scaled, offset, luma, dtype=cv2.CV_8U if luma.dtype == np.uint8 else cv2.CV_16U)
    if luma.dtype == np.uint16:
        luma.clip(max=1023, out=luma)


def _detail_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A coarse map of how much the correction multiplies the differences between neighbouring pixels."""
    old, new = (cv2.Sobel(plane[::4], cv2.CV_32F, 1, 0, ksize=1) for plane in (before, after))
    cells = [-(-side // _GAIN_CELL) for side in before.shape[::-1]]
    product, energy = (cv2.resize(cv2.blur(term, _GAIN_WINDOW), cells) for term in (old * new, old * old))
    # The constant gives a gain of 1 where the picture is flat.
    return ((product + 0.05) / (energy + 0.05)).clip(0, _MAX_GAIN)
