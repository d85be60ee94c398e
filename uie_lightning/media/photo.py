"""A decoded photo, with everything needed to write it back as it came."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from uie_lightning.errors import UserError

EXIF_PREFIX = b"Exif\0\0"

# EXIF orientation: whether the stored pixels are transposed, then which way they are flipped.
_ORIENTATIONS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


@dataclass(frozen=True, kw_only=True)
class JpegExtras:
    """What a JPEG holds besides the picture, its profile, EXIF and XMP."""

    # Markers and their contents: IPTC, comments, the index of further pictures and so on.
    segments: tuple[tuple[int, bytes], ...] = ()
    # What follows the picture, such as a gain map; and last, a motion photo's clip.
    trailer: bytes = b""
    motion: bytes = b""
    index_to_trailer: int = 0


@dataclass(frozen=True, kw_only=True)
class Photo:
    """`pixels` are upright, H×W×3, uint8 or uint16, and in the colour space of `profile`."""

    pixels: np.ndarray
    format: str
    alpha: np.ndarray | None = None
    # A TIFF's fourth channel may be a measurement, and then hides nothing.
    alpha_is_data: bool = False
    grey: bool = False
    orientation: int = 1
    profile: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    lossless: bool = False
    jpeg: JpegExtras = JpegExtras()
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    # What the file holds that a written copy will not, as warnings for the user.
    losses: tuple[str, ...] = ()


def split_channels(samples: np.ndarray, **details: Any) -> Photo:
    """Make a photo from one array: grey or RGB, followed by alpha if there is any."""
    samples = np.atleast_3d(samples)
    channels = samples.shape[2]
    grey = channels < 3
    return Photo(
        pixels=samples[..., :1].repeat(3, 2) if grey else np.ascontiguousarray(samples[..., :3]),
        alpha=samples[..., -1].copy() if channels in (2, 4) else None,
        grey=grey,
        **details,
    )


def merge_channels(photo: Photo) -> np.ndarray:
    """Undo `split_channels`."""
    colour = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY) if photo.grey else photo.pixels
    return colour if photo.alpha is None else np.dstack([colour, photo.alpha])


def turn_upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation to an H×W or H×W×C array."""
    transposed, flip = _ORIENTATIONS.get(orientation, (False, None))
    turned = cv2.transpose(stored) if transposed else stored
    return turned if flip is None else cv2.flip(turned, flip, turned if transposed else None)


def turn_as_stored(upright: np.ndarray, orientation: int) -> np.ndarray:
    """Undo `turn_upright`. Only the two quarter turns are not their own inverse."""
    return turn_upright(upright, {6: 8, 8: 6}.get(orientation, orientation))


def to_8_bit(pixels: np.ndarray) -> np.ndarray:
    """Round uint16 pixels to uint8; uint8 pixels pass through."""
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)


def widen(samples: np.ndarray, bits: int) -> np.ndarray:
    """Scale uint16 samples of 9 to 16 bits to the whole range."""
    return samples << (16 - bits) | samples >> (2 * bits - 16) if bits < 16 else samples


def check_size(width: int, height: int, most_pixels: int) -> None:
    if width * height > most_pixels:
        raise UserError(f"{width}×{height} is above the limit of {most_pixels:,} pixels")
