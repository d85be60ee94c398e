"""The one pass over a picture's pixels, in bands of rows that stay in the processor's cache."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from uie_lightning.enhance.grade import Grade

# Smaller bands lose more to the calls between them. With larger or fewer ones, NumPy's BLAS starts threads of its own
# for ToneField's field, which then spin on the cores that the codecs need.
_BAND_PIXELS, _LEAST_BANDS = 27_000, 5
_PIXELS_PER_THREAD = 600_000
# Further threads only queue for the interpreter.
_MOST_THREADS = 4

Paint = Callable[[slice, np.ndarray, np.ndarray], object]
"""Given rows of the picture, fills the output for them. The third argument is two float bands to work in."""


def in_bands(pixels: np.ndarray, paint: Paint, grade: Grade | None = None) -> np.ndarray:
    height, width = pixels.shape[:2]
    corrected = np.empty(pixels.shape, pixels.dtype)
    step = max(1, min(_BAND_PIXELS // width, height // _LEAST_BANDS))
    # The threads share this iterator, so one that is held up takes fewer bands.
    tops = iter(range(0, height, step))

    def work() -> None:
        scratch = np.empty((2, step, width, 3), np.float32)
        for top in tops:
            rows = slice(top, min(top + step, height))
            paint(rows, corrected[rows], scratch[:, : rows.stop - top])
            if grade is not None:
                grade.apply(pixels[rows], corrected[rows])

    threads = min(height * width // _PIXELS_PER_THREAD, cv2.getNumThreads(), _MOST_THREADS)
    if threads < 2:
        work()
        return corrected
    with ThreadPoolExecutor(threads - 1) as pool:
        helpers = [pool.submit(work) for _ in range(threads - 1)]
        work()
        for helper in helpers:
            helper.result()
    return corrected
