"""Image files as 8-bit sRGB tensors, for training and scoring."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image

from uie_lightning.media.photo import Photo, to_8_bit
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.media.profiles import to_srgb


def read_rgb(path: Path | str, size: int | None = None) -> torch.Tensor:
    """Return upright sRGB as uint8, 3×H×W, resized to `size`×`size` (bicubic) if one is given."""
    photo = read_photo(Path(path))
    pixels = to_8_bit(to_srgb(photo.pixels, photo.profile))
    if size is not None:
        pixels = np.array(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC))
    return torch.from_numpy(pixels).permute(2, 0, 1).contiguous()


def write_png(image: torch.Tensor, path: Path | str) -> None:
    """Write a uint8 3×H×W tensor, atomically."""
    pixels = image.permute(1, 2, 0).contiguous().cpu().numpy()
    write_photo(Photo(pixels=pixels, format="PNG"), Path(path))
