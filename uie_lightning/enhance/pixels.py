"""Small operations on H×W×3 arrays of uint8 or uint16."""

import cv2
import numpy as np


def to_floats(pixels: np.ndarray) -> np.ndarray:
    return np.multiply(pixels, 1 / np.iinfo(pixels.dtype).max, dtype=np.float32)


def to_planes(pixels: np.ndarray) -> np.ndarray:
    """As a network takes them: float 1×3×H×W in [0, 1]."""
    return to_floats(np.ascontiguousarray(pixels.transpose(2, 0, 1)))[None]


def shrink(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize by area averaging."""
    # OpenCV halves several times faster than it shrinks by any other factor.
    while pixels.shape[1] >= 4 * width and pixels.shape[0] >= 4 * height:
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_LINEAR_EXACT)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def limit_size(pixels: np.ndarray, longest_side: int) -> np.ndarray:
    """Shrink to at most `longest_side`, keeping the proportions."""
    height, width = pixels.shape[:2]
    scale = min(1, longest_side / max(height, width))
    return shrink(pixels, max(1, round(width * scale)), max(1, round(height * scale)))


def blend(original: np.ndarray, corrected: np.ndarray, strength: float) -> np.ndarray:
    return corrected if strength == 1 else cv2.addWeighted(original, 1 - strength, corrected, strength, 0)
