"""Small 8-bit sRGB copies of photos and clips."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from uie_lightning.enhance.pixels import limit_size
from uie_lightning.enhance.plan import check_file, is_clip
from uie_lightning.errors import UserError
from uie_lightning.media.photo import to_8_bit
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.profiles import to_srgb

_MOST_FILES, _MOST_FRAMES, _SIDE = 48, 12, 512


def previews(path: Path, *, frames: int, side: int) -> list[np.ndarray]:
    """One of a photo, or `frames` from across a clip."""
    check_file(path)
    if is_clip(path):
        from uie_lightning.media.video_reader import sample_frames  # Photos start sooner without PyAV.

        return [to_8_bit(limit_size(frame, side)) for frame in sample_frames(path, frames)]
    photo = read_photo(path)
    return [to_8_bit(to_srgb(limit_size(photo.pixels, side), photo.profile))]


def preview(path: Path, *, side: int, seconds: float | None = None) -> np.ndarray:
    """Of a clip, the frame at `seconds`, or else the middle one."""
    if seconds is None or not is_clip(path):
        return previews(path, frames=1, side=side)[0]
    from uie_lightning.media.video_reader import frame_at

    check_file(path)
    return to_8_bit(limit_size(frame_at(path, seconds), side))


def sample_set(paths: Sequence[Path]) -> list[np.ndarray]:
    """Pictures from evenly across a set. A file that cannot be read is left out, unless none can be."""
    count = min(len(paths), _MOST_FILES)
    pictures, faults = [], []
    for part in range(count):
        path = paths[(2 * part + 1) * len(paths) // (2 * count)]
        try:
            pictures += previews(path, frames=min(_MOST_FRAMES, _MOST_FILES // count), side=_SIDE)
        except UserError as error:
            faults.append(error)
    if not pictures:
        raise faults[0] if faults else UserError("there is no photo or clip to estimate a look from")
    return pictures
