"""ToneField's correction applied to integer pixels."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

import cv2
import numpy as np

from uie_lightning.enhance.bands import Paint, in_bands
from uie_lightning.enhance.correctors import TwoStepCorrector
from uie_lightning.enhance.pixels import shrink, to_planes


class FieldCorrector(TwoStepCorrector):
    """ToneField, whose output is a field of coefficients to begin with."""

    light = True

    def __init__(
        self, *, predict: Callable[[np.ndarray], np.ndarray], side: int, shapes: Sequence[Sequence[int]]
    ) -> None:
        """`predict` is the network's, for a thumbnail of this `side`. `shapes` are those of a correction's parts."""
        self._predict, self._side = predict, side
        ends = list(accumulate(map(math.prod, shapes)))
        self._parts = list(zip(map(slice, [0, *ends], ends), shapes, strict=True))

    def estimate(self, pixels: np.ndarray) -> np.ndarray:
        return self._predict(to_planes(shrink(pixels, self._side, self._side)))

    def apply(self, pixels: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        row = coefficients.astype(np.float32, copy=False).ravel()
        return in_bands(
            pixels, _painter(pixels, *(row[part].reshape(shape) for part, shape in self._parts)), self.grade
        )


def _painter(
    pixels: np.ndarray, stretch: np.ndarray, curves: np.ndarray, colour: np.ndarray, field: np.ndarray
) -> Paint:
    """The network's `apply_field`."""
    height, width = pixels.shape[:2]
    white = np.iinfo(pixels.dtype).max
    depth = cv2.CV_8U if pixels.dtype == np.uint8 else cv2.CV_16U
    stretch = stretch * np.array([1, 1, 1, white], np.float32)
    table = _curve_table(curves, white)
    # The field is enlarged sideways once. Each row of the picture is then a mixture of two of these rows.
    gains, offsets = _widen(field[:3], width), _widen(field[3:] * white, width)
    above, mixtures = _row_mixtures(height, len(gains))

    def paint(rows: slice, output: np.ndarray, scratch: np.ndarray) -> None:
        spare, toned = scratch
        near = slice(above[rows.start], above[rows.stop - 1] + 2)
        weights, spare_rows = mixtures[rows, near], spare.reshape(len(spare), -1)
        # An integer result saturates, which is the clip that follows the stretch.
        cv2.transform(pixels[rows], stretch, output)
        cv2.LUT(output, table, spare)
        cv2.transform(spare, colour, toned)
        np.matmul(weights, gains[near], out=spare_rows)
        toned *= spare
        np.matmul(weights, offsets[near], out=spare_rows)
        cv2.add(toned, spare, output, dtype=depth)

    return paint


def _curve_table(curves: np.ndarray, white: int) -> np.ndarray:
    knots = np.linspace(0, white, curves.shape[1])
    return np.dstack([np.interp(np.arange(white + 1), knots, curve * white) for curve in curves]).astype(np.float32)


def _widen(planes: np.ndarray, width: int) -> np.ndarray:
    rows = planes.shape[1]
    return cv2.resize(planes.transpose(1, 2, 0), (width, rows), interpolation=cv2.INTER_LINEAR).reshape(rows, -1)


@lru_cache(maxsize=8)
def _row_mixtures(height: int, field_rows: int) -> tuple[list[int], np.ndarray]:
    """For each row of the picture, the field row above it, and the weights of all field rows."""
    position = ((np.arange(height) + 0.5) * field_rows / height - 0.5).clip(0, field_rows - 1)
    weights = (1 - np.abs(position[:, None] - np.arange(field_rows))).clip(0)
    return np.minimum(position.astype(int), field_rows - 2).tolist(), weights.astype(np.float32)
