"""A photo or a clip's frame, at the size that the page needs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from uie_lightning.enhance.plan import is_clip
from uie_lightning.media.photo import turn_upright
from uie_lightning.media.photo_reader import photo_from_pillow, read_photo
from uie_lightning.media.profiles import to_srgb


@dataclass(frozen=True, eq=False)
class Decoded:
    pixels: np.ndarray
    """Upright sRGB at the file's own depth, since correcting a dark RAW file from 8 bits would show bands."""
    full_size: tuple[int, ...]
    duration: float | None = None
    jpeg_orientation: int | None = None
    """How it is stored, if it is a JPEG."""


def decode(path: Path, side: int | None, seconds: float | None, *, rough: bool = False) -> Decoded:
    """At most `side` pixels long, or whole. Of a clip, the frame at `seconds`, or else the middle one."""
    duration, profile, orientation = None, None, None
    if is_clip(path):
        from uie_lightning.media.video_reader import frame_at, open_clip  # Photos start sooner without PyAV.

        with open_clip(path) as clip:
            duration = clip.duration
        pixels = frame_at(path, duration / 2 if seconds is None else min(seconds, duration))
    elif rough and side and (reduced := _reduced_jpeg(path, side)):
        return reduced
    else:
        photo = read_photo(path)
        pixels, profile = photo.pixels, photo.profile
        orientation = photo.orientation if photo.format == "JPEG" else None
    full_size = pixels.shape[1::-1]
    return Decoded(to_srgb(reduce(pixels, side) if side else pixels, profile), full_size, duration, orientation)


def reduce(pixels: np.ndarray, side: int) -> np.ndarray:
    """In one step. The faster halving that makes a network's thumbnail would soften what is to be looked at."""
    scale = min(1, side / max(pixels.shape[:2]))
    size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
    return pixels if scale == 1 else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _reduced_jpeg(path: Path, side: int) -> Decoded | None:
    """A JPEG decodes several times faster at a half, quarter or eighth of its size, with a softer texture."""
    if path.suffix.lower() not in (".jpg", ".jpeg"):
        return None
    # What is wrong with a file is for the full reader to say.
    with suppress(Exception), Image.open(path, formats=["JPEG"]) as image:
        size, orientation = image.size, image.getexif().get(ExifTags.Base.Orientation, 1)
        image.draft(None, (max(1, size[0] * side // max(size)), max(1, size[1] * side // max(size))))
        if image.size != size:
            photo = photo_from_pillow(image)
            pixels = to_srgb(turn_upright(reduce(photo.pixels, side), orientation), photo.profile)
            return Decoded(pixels, size[::-1] if orientation in (5, 6, 7, 8) else size)
    return None
