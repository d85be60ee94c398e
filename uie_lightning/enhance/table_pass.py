"""A colour table applied to integer pixels: the same colour in gives the same colour out, wherever it lies."""

import cv2
import numpy as np

from uie_lightning.enhance.bands import Paint, in_bands
from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.cube_file import Table

# OpenCV maps fewer than 32,767 pixels in a row.
_RUN = 24_000


class TableCorrector(Corrector):
    """Interpolates trilinearly. The table's slices of even blue are stacked into a picture, which OpenCV samples."""

    light = True

    def __init__(self, table: Table) -> None:
        self.table = table
        self._prepared: dict[np.dtype, tuple[np.ndarray, np.ndarray]] = {}

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype not in self._prepared:
            self._prepared[pixels.dtype] = self._prepare(pixels.dtype)
        return in_bands(pixels, self._painter(pixels, *self._prepared[pixels.dtype]), self.grade)

    def _prepare(self, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
        """Each level's place along the three axes, and the stacked slices."""
        white, colours, points = np.iinfo(dtype).max, self.table.colours, len(self.table.colours)
        shares = np.linspace(0, 1, white + 1)[:, None].repeat(3, 1)
        if self.table.positions is not None:
            shares = self.table.positions[:: 65535 // white]
        places = (shares * (points - 1)).astype(np.float32)
        if dtype == np.uint8:
            # With a slice for every level of blue, a pixel needs one sample instead of two.
            below = np.minimum(places[:, 2].astype(int), points - 2)
            weights = (places[:, 2] - below).astype(np.float32)[:, None, None, None]
            colours = colours[below] * (1 - weights) + colours[below + 1] * weights
            places[:, 2] = np.arange(256)
        return places[None], (colours * white).reshape(-1, points, 3)

    def _painter(self, pixels: np.ndarray, places: np.ndarray, slices: np.ndarray) -> Paint:
        points, coarse = slices.shape[1], pixels.dtype == np.uint8

        def sample(across: np.ndarray, down: np.ndarray) -> np.ndarray:
            return cv2.remap(slices, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        def paint(rows: slice, output: np.ndarray, scratch: np.ndarray) -> None:
            placed, flat = cv2.LUT(pixels[rows], places, scratch[0]).reshape(1, -1, 3), output.reshape(1, -1, 3)
            for start in range(0, flat.shape[1], _RUN):
                run = np.s_[:, start : start + _RUN]
                red, green, blue = cv2.split(placed[run])
                if coarse:
                    colours = sample(red, cv2.scaleAdd(blue, points, green))
                else:
                    beyond, below = np.modf(blue)
                    down = cv2.scaleAdd(below, points, green)
                    colours = cv2.blendLinear(sample(red, down), sample(red, down + points), 1 - beyond, beyond)
                cv2.addWeighted(colours, 1, colours, 0, 0, flat[run], cv2.CV_8U if coarse else cv2.CV_16U)

        return paint
