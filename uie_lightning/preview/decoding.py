"""A photo or a clip's frame, at the size that the page needs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from uie_lightning.enhance.pixels import limit_size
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


def decode(path: Path, side: int | None, seconds: float | None, *, rough: bool = False) -> Decoded:
    """At most `side` pixels long, or whole. Of a clip, the frame at `seconds`, or else the middle one."""
    duration, profile = None, None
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
    return Decoded(to_srgb(limit_size(pixels, side) if side else pixels, profile), pixels.shape[1::-1], duration)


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
            pixels = to_srgb(turn_upright(limit_size(photo.pixels, side), orientation), photo.profile)
            return Decoded(pixels, size[::-1] if orientation in (5, 6, 7, 8) else size)
    return None
