"""The controls as arithmetic on corrected pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from uie_lightning.enhance.controls import Controls, White
from uie_lightning.errors import UserError

_LUMA = np.array([0.2126, 0.7152, 0.0722])
# sRGB is close to this power of the light, so scaling the light scales the levels.
_GAMMA = 2.2
# Stops of red, green and blue at a setting of 1.
_WARMTH, _TINT = np.array([0.75, 0, -0.75]), np.array([0, -0.6, 0])
_POINT_RADIUS = 0.004
# A channel below this share of full scale is mostly noise, and no gain makes it white.
_DARKEST_WHITE = 0.04


@dataclass(frozen=True, eq=False)
class Grade:
    red: float
    matrix: np.ndarray
    """3×4, for colours in [0, 1]."""

    @classmethod
    def of(cls, controls: Controls, slate: np.ndarray | None = None) -> "Grade | None":
        """`slate` is the corrected colour that should be neutral. None if nothing would change."""
        if slate is None and not controls.adjustments():
            return None
        gains = 2 ** ((controls.warmth * _WARMTH + controls.tint * _TINT) / _GAMMA)
        gains *= 2 ** (controls.exposure / _GAMMA) / (gains @ _LUMA)
        if slate is not None:
            gains *= (slate @ _LUMA) / slate
        saturation = (1 + controls.saturation) * np.eye(3) - controls.saturation * _LUMA
        slope = 2**controls.contrast
        return cls(controls.red, np.column_stack([slope * saturation * gains, np.full(3, (1 - slope) / 2)]))

    def apply(self, pixels: np.ndarray, corrected: np.ndarray) -> None:
        """Change `corrected` in place."""
        if self.red != 1:
            # Only red that was added counts. Blending with the input would put red haze back into the shadows.
            added = cv2.transform(cv2.subtract(corrected, pixels), np.diag([1.0, 0, 0]))
            cv2.addWeighted(corrected, 1, added, self.red - 1, 0, corrected)
        cv2.transform(corrected, self.matrix * (1, 1, 1, np.iinfo(pixels.dtype).max), corrected)


def slate_colour(corrected: np.ndarray, white: White) -> np.ndarray:
    """The mean colour of the region, in [0, 1]."""
    size = np.array(corrected.shape[1::-1])
    margin = _POINT_RADIUS * size.max() * (len(white.region) == 2)
    left, top = (size * white.region[:2] - margin).clip(0, size - 1).astype(int)
    right, bottom = np.maximum(np.ceil(size * white.region[-2:] + margin).astype(int), (left + 1, top + 1))
    colour = corrected[top:bottom, left:right].mean((0, 1)) / np.iinfo(corrected.dtype).max
    if colour.min() < _DARKEST_WHITE:
        raise UserError("the place given as white is too dark, or lacks a colour altogether; choose a lighter one")
    return colour
