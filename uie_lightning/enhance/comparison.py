"""Before and after, side by side."""

from pathlib import Path

import numpy as np

from uie_lightning.enhance.pixels import shrink
from uie_lightning.enhance.samples import preview
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_writer import write_photo

_PANEL_SIDE = 1600


def write_comparison(before: Path, after: Path, target: Path) -> None:
    """A JPEG with the input on the left; for a clip, of its middle frame."""
    left, right = preview(before, side=_PANEL_SIDE), preview(after, side=_PANEL_SIDE)
    write_photo(Photo(pixels=np.hstack([left, shrink(right, left.shape[1], left.shape[0])]), format="JPEG"), target)
