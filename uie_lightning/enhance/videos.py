"""Correcting the frames of one clip."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from uie_lightning.enhance.correctors import Corrector, TwoStepCorrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.enhance.smoothing import GLIMPSE_SIZE, steady
from uie_lightning.media.photo import turn_as_stored, turn_upright
from uie_lightning.media.video_frames import Planes
from uie_lightning.media.video_writer import DEFAULT_CRF, DEFAULT_PRESET, transcode

_GAIN_CELL = 16
_GAIN_WINDOW = (33, 9)
_MAX_GAIN = 6
_BAND_PIXELS = 64_000

Correct = Callable[[np.ndarray], np.ndarray]


def correct_clip(
    source: Path,
    target: Path,
    corrector: Corrector,
    *,
    strength: float = 1.0,
    native: bool = False,
    crf: int = DEFAULT_CRF,
    preset: str = DEFAULT_PRESET,
    sdr: bool = False,
    on_frame: Callable[[float], object] = lambda seconds: None,
) -> list[str]:
    """Write the corrected clip, whole or not at all. Returns warnings, such as for things that could not be kept."""

    def change(clip: Iterator[Planes]) -> Iterator[Planes]:
        for frame in correct_frames(clip, corrector, strength=strength, native=native):
            on_frame(frame.seconds)
            yield frame

    return transcode(source, target, change, crf=crf, preset=preset, sdr=sdr)


def correct_frames(
    clip: Iterator[Planes], corrector: Corrector, *, strength: float = 1.0, native: bool = False
) -> Iterator[Planes]:
    """Correct the frames in place, and pass them on."""
    frames = (ClipFrame(planes, native=native) for planes in clip)
    steps: Iterator[tuple[ClipFrame, Correct]] = ((frame, corrector.correct) for frame in frames)
    if isinstance(corrector, TwoStepCorrector):
        steps = ((frame, partial(_apply, corrector, values)) for frame, values in steady(frames, corrector))
    # Kept between frames, since fresh memory costs more than the arithmetic done in it.
    scratch = None
    for frame, correct in steps:
        scratch = np.empty((2, *frame.planes.luma.shape), np.float32) if scratch is None else scratch
        frame.correct(correct, strength, scratch)
        yield frame.planes


class ClipFrame:
    """A frame as the corrector sees it.

    Video stores colour at half the width and height, so the correction is made there, on a quarter of the pixels.
    Full-size luma then follows it, with its detail scaled by the correction's local gain. `native` corrects every
    pixel instead.
    """

    def __init__(self, planes: Planes, *, native: bool = False) -> None:
        self.planes = planes
        self.seconds = planes.seconds
        self.nbytes = planes.luma.nbytes * 3 // 2
        self._native = native

    def glimpse(self) -> np.ndarray:
        return self._upright(self.planes.samples(GLIMPSE_SIZE, cv2.INTER_NEAREST))

    def pixels(self) -> np.ndarray:
        picture = self.planes.pictures()[0]
        return self._upright(picture.samples(picture.blue.shape[::-1], cv2.INTER_AREA))

    def correct(self, correct: Correct, strength: float, scratch: np.ndarray) -> None:
        for picture in self.planes.pictures():
            half = picture.blue.shape[::-1]
            if self._native:
                luma, blue, red = self._corrected(picture.samples(picture.luma.shape[::-1]), correct, strength)
                picture.luma[:] = luma
                blue, red = cv2.resize(blue, half), cv2.resize(red, half)
            else:
                before = cv2.resize(picture.luma, half, interpolation=cv2.INTER_AREA)
                after, blue, red = self._corrected(cv2.merge([before, picture.blue, picture.red]), correct, strength)
                _follow(picture.luma, before, after, scratch[:, : len(picture.luma)])
            picture.blue[:], picture.red[:] = blue, red

    def _corrected(self, samples: np.ndarray, correct: Correct, strength: float) -> tuple[np.ndarray, ...]:
        pixels = self._upright(samples)
        stored = turn_as_stored(blend(pixels, correct(pixels), strength), self.planes.orientation)
        return tuple(cv2.split(self.planes.from_rgb(stored, replacing=samples)))

    def _upright(self, samples: np.ndarray) -> np.ndarray:
        return turn_upright(self.planes.to_rgb(samples), self.planes.orientation)


def _apply(corrector: TwoStepCorrector, coefficients: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return corrector.apply(pixels, coefficients)


def _follow(luma: np.ndarray, before: np.ndarray, after: np.ndarray, scratch: np.ndarray) -> None:
    """Give `luma` the change that turned its half-size copy `before` into `after`."""
    size, half, (gains, offsets) = luma.shape[::-1], before.shape[::-1], scratch
    gain = _detail_gain(before, after)
    small = cv2.resize(gain, half, gains.reshape(-1)[: before.size].reshape(before.shape))
    small *= before
    cv2.resize(np.subtract(after, small, out=small), size, offsets)
    cv2.resize(gain, size, gains)
    # In bands, so that the product is still in the processor's cache when it is added.
    depth, step = cv2.CV_8U if luma.dtype == np.uint8 else cv2.CV_16U, max(1, _BAND_PIXELS // size[0])
    for rows in (slice(top, top + step) for top in range(0, len(luma), step)):
        gains[rows] *= luma[rows]
        cv2.add(gains[rows], offsets[rows], luma[rows], dtype=depth)
    if luma.dtype == np.uint16:
        luma.clip(max=1023, out=luma)


def _detail_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A coarse map of how much the correction multiplies the differences between neighbouring pixels."""
    old, new = (cv2.Sobel(plane[::4], cv2.CV_32F, 1, 0, ksize=1) for plane in (before, after))
    cells = [-(-side // _GAIN_CELL) for side in before.shape[::-1]]
    product, energy = (cv2.resize(cv2.blur(term, _GAIN_WINDOW), cells) for term in (old * new, old * old))
    # The constant gives a gain of 1 where the picture is flat.
    return ((product + 0.05) / (energy + 0.05)).clip(0, _MAX_GAIN)
