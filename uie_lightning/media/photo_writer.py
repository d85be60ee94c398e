"""Write a photo in its own format, depth and orientation, with its metadata."""

import io
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, PngImagePlugin

from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.jpeg import write_jpeg
from uie_lightning.media.photo import EXIF_PREFIX, Photo, merge_channels, turn_as_stored
from uie_lightning.media.previews import with_fresh_previews

DEFAULT_QUALITY = 95

_PNG_HEADER_LENGTH = 33
_PNG_XMP_KEY = "XML:com.adobe.xmp"


def write_photo(photo: Photo, path: Path, *, quality: int = DEFAULT_QUALITY) -> None:
    """Write atomically. `quality` applies to the lossy formats, and is on JPEG's scale for all of them."""
    samples = turn_as_stored(merge_channels(photo), photo.orientation)
    if photo.exif:
        photo = replace(photo, exif=with_fresh_previews(photo.exif.removeprefix(EXIF_PREFIX), samples))
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        _write(samples, photo, file, quality)


def _write(samples: np.ndarray, photo: Photo, file: BinaryIO, quality: int) -> None:
    """Each family's module is imported on its first file, which keeps a JPEG's start short."""
    if photo.format == "JPEG":
        write_jpeg(samples, photo, file, quality)
    elif photo.format == "PNG":
        _write_png(samples, photo, file)
    elif photo.format == "TIFF":
        from uie_lightning.media.tiff import write_tiff

        write_tiff(samples, photo, file)
    elif photo.format in ("HEIF", "AVIF"):
        from uie_lightning.media.heif import write_avif, write_heic

        (write_heic if photo.format == "HEIF" else write_avif)(samples, file, quality, _tags(photo))
    elif photo.format == "JXL":
        from uie_lightning.media.jpeg_xl import write_jpeg_xl

        write_jpeg_xl(samples, photo, file, quality)
    elif photo.format == "JPEG in JXL":
        write_jpeg(samples, photo, jpeg := io.BytesIO(), quality)
        file.write(imagecodecs.jpegxl_encode_jpeg(jpeg.getvalue(), usecontainer=True))
    else:
        options = _tags(photo) | {"quality": quality, "lossless": photo.lossless}
        # `exact` keeps the colours under transparent WebP pixels.
        Image.fromarray(samples).save(file, photo.format, exact=True, **options)


def _tags(photo: Photo) -> dict[str, Any]:
    """Under Pillow's names."""
    exif = photo.exif and EXIF_PREFIX + photo.exif
    fields = {"icc_profile": photo.profile, "exif": exif, "xmp": photo.xmp, "dpi": photo.dpi}
    return {name: value for name, value in fields.items() if value}


def _write_png(samples: np.ndarray, photo: Photo, file: BinaryIO) -> None:
    # Pillow cannot write 16-bit colour, and imagecodecs writes no metadata.
    encoded = bytes(imagecodecs.png_encode(samples, level=1, filter=imagecodecs.PNG.FILTER.SUB))
    file.write(encoded[:_PNG_HEADER_LENGTH])
    if photo.profile:
        PngImagePlugin.putchunk(file, b"iCCP", b"ICC profile\0\0", zlib.compress(photo.profile))
    if photo.exif:
        PngImagePlugin.putchunk(file, b"eXIf", photo.exif)
    if photo.xmp:
        PngImagePlugin.putchunk(file, b"iTXt", _PNG_XMP_KEY.encode(), bytes(5), photo.xmp)
    for name, body in photo.png_chunks:
        PngImagePlugin.putchunk(file, name, body)
    file.write(memoryview(encoded)[_PNG_HEADER_LENGTH:])
