"""The small JPEG copies that cameras and editors put among a photo's tags."""

import io
from contextlib import suppress

import cv2
import imagecodecs
import numpy as np
from PIL import JpegImagePlugin

from uie_lightning.media.photo import split_channels, to_8_bit

JPEG_START, JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_QUALITIES = (85, 65, 40, 20, 5)
_MOST_PIXELS = 40_000_000


def with_fresh_previews(block: bytes, pixels: np.ndarray) -> bytes:
    """Draw `pixels` over each JPEG in the block. Each keeps its place and length, so all offsets stay true."""
    start = block.find(JPEG_START)
    while start >= 0:
        end = start + 1
        with suppress(SyntaxError, OSError, ValueError):  # The three bytes also occur by chance.
            size, length = measure_jpeg(block[start:])
            end = start + length
            if size[0] * size[1] <= _MOST_PIXELS and (fresh := _encode_within(_fitted(pixels, *size), length)):
                block = block[:start] + fresh.ljust(length, b"\0") + block[end:]
        start = block.find(JPEG_START, end)
    return block


def measure_jpeg(data: bytes) -> tuple[tuple[int, int], int]:
    """The size and the length of the JPEG that `data` starts with. A `ValueError` if it has no end."""
    file = io.BytesIO(data)
    # Pillow stops reading at the coded picture, where the end marker cannot occur by chance.
    size = JpegImagePlugin.JpegImageFile(file).size
    return size, data.index(JPEG_END, file.tell()) + len(JPEG_END)


def _fitted(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Between black bars if the proportions differ, as cameras draw it."""
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    columns, rows = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    # Averaging a sample of the pixels costs the same for a photo of any size.
    factor = min(3, max(1, int(1 / scale)))
    sample = cv2.resize(pixels, (factor * columns, factor * rows), interpolation=cv2.INTER_LINEAR)
    canvas, top, left = np.zeros((height, width, 3), np.uint8), (height - rows) // 2, (width - columns) // 2
    small = to_8_bit(cv2.resize(sample, (columns, rows), interpolation=cv2.INTER_AREA))
    canvas[top : top + rows, left : left + columns] = split_channels(small, format="JPEG").pixels
    return canvas


def _encode_within(pixels: np.ndarray, length: int) -> bytes | None:
    attempts = (bytes(imagecodecs.jpeg8_encode(pixels, level=quality, optimize=True)) for quality in _QUALITIES)
    return next((data for data in attempts if len(data) <= length), None)
