"""Images decoded and resized once, and kept on disk for every later epoch, job and run."""

import hashlib
import math
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, DTypeLike

from uie_lightning.data.image_files import as_planes, read_pixels, read_rgb
from uie_lightning.imaging.fingerprint import FINGERPRINT_BYTES, fingerprint
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.cache_folder import cache_folder

_LARGEST_IN_MEMORY = 128
_KEPT_SECONDS = 30 * 24 * 3600
_CHECKSUM_BYTES = 4
FINGERPRINT_SIDE = 256

# The checksum costs more than the read, so a process tests each entry once.
_sound_entries: set[str] = set()


def cached(
    path: Path, variant: str, shape: tuple[int, ...], dtype: DTypeLike, decode: Callable[[], ArrayLike]
) -> np.ndarray:
    """What `decode` makes of the file, computed again whenever the file or `variant` changes.

    Entries are bare values and a checksum, found by plain strings: parsing a header or making a `Path` costs more
    than reading a small image does.
    """
    identity = (str(path), _version(path), variant, shape)
    entry = f"{cache_folder()}/decoded/{hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]}"
    content = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CHECKSUM_BYTES, np.uint8)
    values, checksum = content[:-_CHECKSUM_BYTES].view(dtype), content[-_CHECKSUM_BYTES:].view("<u4")
    # Windows neither opens a file that is being replaced nor replaces one that is open, as another job's may be.
    with suppress(FileNotFoundError, PermissionError), open(entry, "rb", buffering=0) as file:  # noqa: PTH123
        is_whole = file.readinto(content.data) == content.nbytes
        if is_whole and (entry in _sound_entries or checksum[0] == zlib.crc32(values.data)):
            _sound_entries.add(entry)
            return values.reshape(shape)
    values[:] = np.asarray(decode()).ravel()
    checksum[0] = zlib.crc32(values.data)
    _remove_old_entries(Path(entry).parent)
    try:
        with atomic_path(Path(entry)) as partial:
            partial.write_bytes(content.data)
    except PermissionError:
        if not Path(entry).exists():
            raise
    return values.reshape(shape)


def file_digest(path: Path) -> bytes:
    """The SHA-256 of the file's bytes, which are read again only when the file has been touched."""

    def compute() -> np.ndarray:
        with path.open("rb") as file:
            return np.frombuffer(hashlib.file_digest(file, "sha256").digest(), np.uint8)

    return cached(path, "sha256", (32,), np.uint8, compute).tobytes()


def file_fingerprint(path: Path, *, keep_picture: bool = False) -> str:
    """Keeping the picture pays only if training reads it at `FINGERPRINT_SIDE` too."""

    def compute() -> np.ndarray:
        picture = (_resized if keep_picture else _decoded)(path, FINGERPRINT_SIDE)
        return np.frombuffer(bytes.fromhex(fingerprint(torch.from_numpy(picture))), np.uint8)

    return cached(path, "fingerprint", (FINGERPRINT_BYTES,), np.uint8, compute).tobytes().hex()


def picture_sides(path: Path, pixels: np.ndarray | None = None) -> list[int]:
    """The height and width of the upright picture, whose `pixels` may be at hand."""
    return cached(
        path, "sides", (2,), "i4", lambda: (read_pixels(path) if pixels is None else pixels).shape[:2]
    ).tolist()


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
    return cached(path, "rgb", (3, size, size), np.uint8, lambda: _decoded(path, size))


def _decoded(path: Path, size: int) -> np.ndarray:
    pixels = read_pixels(path)
    # Noted now, so that checking a pair does not decode it again.
    picture_sides(path, pixels)
    return as_planes(pixels, size).numpy()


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
