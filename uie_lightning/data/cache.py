"""Images decoded and resized once, and kept on disk for every later epoch, job and run."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from uie_lightning.data.image_files import read_rgb
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.cache_folder import cache_folder

_LARGEST_IN_MEMORY = 128
_KEPT_SECONDS = 30 * 24 * 3600


def cached(
    path: Path, variant: str, shape: tuple[int, ...], dtype: DTypeLike, decode: Callable[[], ArrayLike]
) -> np.ndarray:
    """What `decode` makes of the file, computed again whenever the file or `variant` changes.

    Entries are bare values found by plain strings: a header or a `Path` costs more than reading a small image does.
    """
    identity = (str(path), _version(path), variant, shape)
    entry = f"{cache_folder()}/decoded/{hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]}"
    values = np.empty(math.prod(shape), dtype)
    with suppress(FileNotFoundError), open(entry, "rb", buffering=0) as file:  # noqa: PTH123
        if file.readinto(values.data) == values.nbytes:
            return values.reshape(shape)
    values[:] = np.asarray(decode()).ravel()
    _remove_old_entries(Path(entry).parent)
    with atomic_path(Path(entry)) as partial:
        partial.write_bytes(values.data)
    return values.reshape(shape)


def file_digest(path: Path) -> bytes:
    """The SHA-256 of the file's bytes, which are read again only when the file has been touched."""

    def compute() -> np.ndarray:
        with path.open("rb") as file:
            return np.frombuffer(hashlib.file_digest(file, "sha256").digest(), np.uint8)

    return cached(path, "sha256", (32,), np.uint8, compute).tobytes()


def load_image(path: Path, size: int | None) -> np.ndarray:
    """A uint8 3×size×size image, which must not be changed. Whole images are too large to be worth keeping."""
    if size is None:
        return read_rgb(path).numpy()
    if size > _LARGEST_IN_MEMORY:
        return _resized(path, size)
    return _in_memory(path, size, (cache_folder(), _version(path)))


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _resized(path: Path, size: int) -> np.ndarray:
    return cached(path, "rgb", (3, size, size), np.uint8, lambda: read_rgb(path, size))


@lru_cache(maxsize=10_000)
def _in_memory(path: Path, size: int, version: object) -> np.ndarray:
    """At most 500 MB. Steps on such small images are so short that opening their files would show."""
    return _resized(path, size)


@cache
def _remove_old_entries(folder: Path) -> None:
    """Once in a process, and only in one that makes the cache grow. A run that still needs an entry makes it again."""
    for entry in folder.glob("*"):
        with suppress(OSError):
            status = entry.stat()
            if time.time() - max(status.st_atime, status.st_mtime) > _KEPT_SECONDS:
                entry.unlink()
