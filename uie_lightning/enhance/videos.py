"""Correcting the frames of one clip."""

import cv2
import numpy as np

from uie_lightning.enhance.correctors import Corrector, TwoStepCorrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.enhance.smoothing import SmoothedEstimates
from uie_lightning.imaging.photo import turn_as_stored, turn_upright
from uie_lightning.imaging.video_frames import Planes

_GAIN_CELL = 16
_MAX_GAIN = 6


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

    def __call__(self, planes: Planes) -> None:
        half = planes.blue.shape[::-1]
        if self._native:
            luma, blue, red = self._correct(planes.rgb(), planes)
            planes.luma[:] = luma
            blue, red = cv2.resize(blue, half), cv2.resize(red, half)
        else:
            before = cv2.resize(planes.luma, half, interpolation=cv2.INTER_AREA)
            after, blue, red = self._correct(planes.to_rgb(cv2.merge([before, planes.blue, planes.red])), planes)
            _follow(planes.luma, before, after)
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


def _follow(luma: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    """Give `luma` the change that turned its half-size copy `before` into `after`."""
    size = luma.shape[::-1]
    gain = cv2.resize(_detail_gain(before, after), before.shape[::-1])
    offset = cv2.resize(after - gain * before, size)
    offset += cv2.resize(gain, size) * luma
    luma[:] = np.rint(offset.clip(0, 255 if luma.dtype == np.uint8 else 1023))


def _detail_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A coarse map of how much the correction multiplies the differences between neighbouring pixels."""
    old, new = (np.diff(plane[::4].astype(np.float32), axis=1, append=plane[::4, -1:]) for plane in (before, after))
    cells = [-(-side // _GAIN_CELL) for side in before.shape[::-1]]
    product, energy = (
        cv2.blur(cv2.resize(term, cells, interpolation=cv2.INTER_AREA), (3, 3)) for term in (old * new, old * old)
    )
    return ((product + 0.05) / (energy + 0.05)).clip(0, _MAX_GAIN)
