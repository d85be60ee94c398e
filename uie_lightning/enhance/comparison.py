"""Before and after, side by side."""

from pathlib import Path

import numpy as np

from uie_lightning.enhance.pixels import limit_size, shrink
from uie_lightning.enhance.plan import VIDEO_SUFFIXES
from uie_lightning.media.photo import Photo, to_8_bit
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.media.profiles import to_srgb

_PANEL_SIDE = 1600


def write_comparison(before: Path, after: Path, target: Path) -> None:
    """A JPEG with the input on the left; for a clip, of its middle frame."""
    (left,), (right,) = previews(before, frames=1, side=_PANEL_SIDE), previews(after, frames=1, side=_PANEL_SIDE)
    write_photo(Photo(pixels=np.hstack([left, shrink(right, left.shape[1], left.shape[0])]), format="JPEG"), target)


def previews(path: Path, *, frames: int, side: int) -> list[np.ndarray]:
    """Small 8-bit sRGB copies: one of a photo, or `frames` from across a clip."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        from uie_lightning.media.video_reader import sample_frames  # Photos start sooner without PyAV.

        return [to_8_bit(limit_size(frame, side)) for frame in sample_frames(path, frames)]
    photo = read_photo(path)
    return [to_8_bit(to_srgb(limit_size(photo.pixels, side), photo.profile))]
