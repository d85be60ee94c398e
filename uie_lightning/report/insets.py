"""Where a comparison figure zooms in, in shares of a picture's width and height."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

# The inset's side, as a share of the picture's.
_SHARE = 0.45
_SEARCH_SIDE = 256


@dataclass(frozen=True)
class Square:
    left: float
    top: float
    side: float

    def crop(self, picture: Image.Image) -> Image.Image:
        left, top = int(self.left * picture.width), int(self.top * picture.height)
        width, height = (max(1, round(self.side * length)) for length in picture.size)
        return picture.crop((left, top, min(left + width, picture.width), min(top + height, picture.height)))


def place_inset(picture: Image.Image, zoom: float, centre: tuple[float, float] | None) -> tuple[Square, Square]:
    """The part to enlarge, by default where `picture` has most detail, and the far corner that shows it."""
    side = _SHARE / zoom
    x, y = centre or _most_detailed(picture, side)
    left, top = (min(max(middle - side / 2, 0), 1 - side) for middle in (x, y))
    return Square(left, top, side), Square(0 if x > 0.5 else 1 - _SHARE, 0 if y > 0.5 else 1 - _SHARE, _SHARE)


def _most_detailed(picture: Image.Image, side: float) -> tuple[float, float]:
    grey = np.asarray(picture.convert("L").resize((_SEARCH_SIDE, _SEARCH_SIDE)), dtype=np.float32)
    # The root favours texture all over the window to one hard edge, such as that of a caption or a black bar.
    detail = np.sqrt(np.abs(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1), cv2.CV_32F)))
    window = max(1, round(side * _SEARCH_SIDE))
    summed = cv2.blur(detail, (window, window), borderType=cv2.BORDER_CONSTANT)
    y, x = np.unravel_index(summed.argmax(), summed.shape)
    return (float(x) + 0.5) / _SEARCH_SIDE, (float(y) + 0.5) / _SEARCH_SIDE
