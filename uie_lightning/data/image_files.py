"""Image files as 8-bit sRGB tensors, for training and scoring."""

from collections.abc import Sequence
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
    return as_planes(read_pixels(path), size)


def read_pixels(path: Path | str) -> np.ndarray:
    """Upright sRGB as uint8, H×W×3."""
    photo = read_photo(Path(path))
    return to_8_bit(to_srgb(photo.pixels, photo.profile))


def as_planes(pixels: np.ndarray, size: int | None = None) -> torch.Tensor:
    if size is not None:
        pixels = np.array(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC))
    return torch.from_numpy(pixels).permute(2, 0, 1).contiguous()


def have_same_proportions(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether one height and width can be a rounded rescaling of the other."""
    return abs(first[1] * second[0] / (first[0] * second[1]) - 1) <= max(0.02, 1 / min(*first, *second))


def write_png(image: torch.Tensor, path: Path | str) -> None:
    """Write a uint8 3×H×W tensor, atomically."""
    pixels = image.permute(1, 2, 0).contiguous().cpu().numpy()
    write_photo(Photo(pixels=pixels, format="PNG"), Path(path))
