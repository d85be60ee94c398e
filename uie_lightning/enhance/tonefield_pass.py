"""ToneField's correction applied to integer pixels, in bands of rows that stay in the processor's cache."""

from collections.abc import Iterator

import cv2
import numpy as np
from torch import Tensor

from uie_lightning.networks.tonefield.network import ToneField

# Smaller bands would fit a nearer cache, but lose more to the calls between them.
_BAND_PIXELS = 64_000


def apply_to_pixels(network: ToneField, pixels: np.ndarray, coefficients: Tensor) -> np.ndarray:
    """`network.apply_field` for one H×W×3 uint8 or uint16 picture."""
    stretch, curves, colour, field = (part[0].numpy(force=True) for part in network.unpack(coefficients))
    height, width = pixels.shape[:2]
    white = np.iinfo(pixels.dtype).max
    depth = cv2.CV_8U if pixels.dtype == np.uint8 else cv2.CV_16U
    stretch = stretch * np.array([1, 1, 1, white], np.float32)
    table = _curve_table(curves, white)
    # The field is enlarged sideways once. Each row of a band is then a mixture of two of these rows.
    gains, offsets = (_widen(part, width) for part in (field[:3], field[3:] * white))

    corrected = np.empty(pixels.shape, pixels.dtype)
    band_rows = max(1, min(_BAND_PIXELS // width, height // 10))
    buffers = np.empty((3, band_rows, width, 3), np.float32)
    for rows, pair, weights in _bands(height, len(gains), band_rows):
        curved, toned, factor = buffers[:, : len(weights)]
        output = corrected[rows]
        # An integer result saturates, which is the clip that follows the stretch.
        cv2.transform(pixels[rows], stretch, output)
        cv2.LUT(output, table, curved)
        cv2.transform(curved, colour, toned)
        np.matmul(weights, gains[pair], out=factor.reshape(len(weights), -1))
        toned *= factor
        np.matmul(weights, offsets[pair], out=factor.reshape(len(weights), -1))
        cv2.add(toned, factor, output, dtype=depth)
    return corrected


def _curve_table(curves: np.ndarray, white: int) -> np.ndarray:
    knots = np.linspace(0, white, curves.shape[1])
    return np.dstack([np.interp(np.arange(white + 1), knots, curve * white) for curve in curves]).astype(np.float32)


def _widen(planes: np.ndarray, width: int) -> np.ndarray:
    rows = planes.shape[1]
    return cv2.resize(planes.transpose(1, 2, 0), (width, rows), interpolation=cv2.INTER_LINEAR).reshape(rows, -1)


def _bands(height: int, field_rows: int, band_rows: int) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Each band's rows, the two field rows that it lies between, and their weights for each of its rows."""
    position = ((np.arange(height) + 0.5) * field_rows / height - 0.5).clip(0, field_rows - 1)
    above = np.minimum(position.astype(int), field_rows - 2)
    weights = np.stack([above + 1 - position, position - above], axis=1).astype(np.float32)
    starts = np.searchsorted(above, np.arange(field_rows)).tolist()
    for upper in range(field_rows - 1):
        for top in range(starts[upper], starts[upper + 1], band_rows):
            rows = slice(top, min(top + band_rows, starts[upper + 1]))
            yield rows, slice(upper, upper + 2), weights[rows]
