"""Images decoded and resized once, and kept on disk for every later epoch, job and run."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor

from uie_lightning.imaging.atomic import atomic_path
from uie_lightning.imaging.image_files import read_rgb


def cache_folder() -> Path:
    return Path(os.environ.get("UIE_CACHE_DIR") or user_cache_path("uie_lightning", appauthor=False))


def cached(path: Path, variant: str, decode: Callable[[], Tensor]) -> Tensor:
    """What `decode` makes of the file, computed again whenever the file or `variant` changes."""
    status = path.stat()
    identity = (str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, variant)
    entry = cache_folder() / "decoded" / f"{hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]}.npy"
    if entry.exists():
        return torch.from_numpy(np.load(entry))
    decoded = decode()
    with atomic_path(entry) as partial:
        np.save(partial, decoded.numpy())
    return decoded


def load_image(path: Path, size: int | None) -> Tensor:
    """A uint8 3×size×size image. Whole images are too large to be worth keeping."""
    return read_rgb(path) if size is None else cached(path, f"rgb {size}", lambda: read_rgb(path, size))
