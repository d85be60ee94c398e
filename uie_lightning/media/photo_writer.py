"""Write a photo in its own format, depth and orientation, with its metadata."""

import io
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin

from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.photo import Photo, merge_channels, turn_as_stored

DEFAULT_QUALITY = 95

_EXIF_PREFIX = b"Exif\0\0"
_JPEG_METADATA_MARKERS = range(0xE0, 0xF0)
_PNG_HEADER_LENGTH = 33
_PNG_XMP_KEY = "XML:com.adobe.xmp"
_TAG = ExifTags.Base


def write_photo(photo: Photo, path: Path, *, quality: int = DEFAULT_QUALITY) -> None:
    """Write atomically. `quality` applies to JPEG, HEIC and lossy WebP."""
    samples = turn_as_stored(merge_channels(photo), photo.orientation)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if photo.format == "JPEG":
            _write_jpeg(samples, photo, file, quality)
        elif photo.format == "PNG":
            _write_png(samples, photo, file)
        elif photo.format == "TIFF":
            _write_tiff(samples, photo, file)
        elif photo.format == "HEIF":
            _write_heif(samples, photo, file, quality)
        else:
            options = _metadata(photo) | {"quality": quality, "lossless": photo.lossless}
            # `exact` keeps the colours under transparent WebP pixels.
            Image.fromarray(samples).save(file, photo.format, exact=True, **options)


def _metadata(photo: Photo) -> dict[str, Any]:
    exif = photo.exif and _EXIF_PREFIX + _without_thumbnail(photo.exif)
    fields = {"icc_profile": photo.profile, "exif": exif, "xmp": photo.xmp, "dpi": photo.dpi}
    return {name: value for name, value in fields.items() if value}


def _without_thumbnail(exif: bytes) -> bytes:
    """Unlink the uncorrected preview. Encoding the tags anew would break maker notes."""
    tiff = bytearray(exif.removeprefix(_EXIF_PREFIX))
    order: Any = "little" if tiff[:2] == b"II" else "big"
    start = int.from_bytes(tiff[4:8], order)
    link = start + 2 + 12 * int.from_bytes(tiff[start : start + 2], order)
    if link + 4 <= len(tiff):
        tiff[link : link + 4] = bytes(4)
    return bytes(tiff)


def _write_jpeg(samples: np.ndarray, photo: Photo, file: BinaryIO, quality: int) -> None:
    # imagecodecs encodes twice as fast but writes no metadata, so that is taken from a one-pixel file of Pillow's.
    tagged = io.BytesIO()
    Image.new("RGB", (1, 1)).save(tagged, "JPEG", **_metadata(photo))
    encoded = bytes(imagecodecs.jpeg8_encode(samples, level=quality))
    file.write(tagged.getvalue()[: _end_of_jpeg_metadata(tagged.getvalue())])
    file.write(memoryview(encoded)[_end_of_jpeg_metadata(encoded) :])


def _end_of_jpeg_metadata(data: bytes) -> int:
    position = 2
    while data[position + 1] in _JPEG_METADATA_MARKERS:
        position += 2 + int.from_bytes(data[position + 2 : position + 4], "big")
    return position


def _write_png(samples: np.ndarray, photo: Photo, file: BinaryIO) -> None:
    # Pillow cannot write 16-bit colour, and imagecodecs writes no metadata.
    encoded = bytes(imagecodecs.png_encode(samples, level=1, filter=imagecodecs.PNG.FILTER.SUB))
    file.write(encoded[:_PNG_HEADER_LENGTH])
    if photo.profile:
        PngImagePlugin.putchunk(file, b"iCCP", b"ICC profile\0\0", zlib.compress(photo.profile))
    if photo.exif:
        PngImagePlugin.putchunk(file, b"eXIf", _without_thumbnail(photo.exif))
    if photo.xmp:
        PngImagePlugin.putchunk(file, b"iTXt", _PNG_XMP_KEY.encode(), bytes(5), photo.xmp)
    if photo.dpi:
        per_metre = (round(dots / 0.0254).to_bytes(4, "big") for dots in photo.dpi)
        PngImagePlugin.putchunk(file, b"pHYs", *per_metre, b"\1")
    file.write(memoryview(encoded)[_PNG_HEADER_LENGTH:])


def _write_tiff(samples: np.ndarray, photo: Photo, file: BinaryIO) -> None:
    """One uncompressed strip: no TIFF library writes both 16-bit colour and EXIF."""
    height, width, channels = np.atleast_3d(samples).shape
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"II")
    exif = Image.Exif()
    exif.load(photo.exif or b"")
    for tag, value in exif.items():
        is_directory = tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
        tags[tag] = exif.get_ifd(tag) if is_directory else value
    layout = {
        _TAG.ImageWidth: width,
        _TAG.ImageLength: height,
        _TAG.BitsPerSample: (8 * samples.itemsize,) * channels,
        _TAG.Compression: 1,
        _TAG.PhotometricInterpretation: 1 if photo.grey else 2,
        _TAG.SamplesPerPixel: channels,
        _TAG.RowsPerStrip: height,
        _TAG.StripOffsets: 0,  # Pillow adds the length of the tags.
        _TAG.StripByteCounts: samples.nbytes,
        _TAG.ExtraSamples: None if photo.alpha is None else 2,
        _TAG.InterColorProfile: photo.profile,
        _TAG.XMLPacket: photo.xmp,
        _TAG.XResolution: photo.dpi and photo.dpi[0],
        _TAG.YResolution: photo.dpi and photo.dpi[1],
    }
    tags.update({tag: value for tag, value in layout.items() if value is not None})
    tags.save(file)
    file.write(np.ascontiguousarray(samples, samples.dtype.newbyteorder("<")).data)


def _write_heif(samples: np.ndarray, photo: Photo, file: BinaryIO, quality: int) -> None:
    import pillow_heif  # An extra, without which the photo could not have been read.

    mode = ("L" if photo.grey else "RGB") + "A" * (photo.alpha is not None)
    mode += ";16" * (samples.dtype == np.uint16)
    size = samples.shape[1], samples.shape[0]
    pillow_heif.encode(mode, size, samples.tobytes(), file, quality=quality, **_metadata(photo))
