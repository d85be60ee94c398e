"""The one image reader, shared by training, scoring and enhancing."""

import io
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from uie_lightning.errors import UserError
from uie_lightning.media.jpeg import read_extras
from uie_lightning.media.losses import not_kept
from uie_lightning.media.photo import Photo, check_size, split_channels, turn_upright
from uie_lightning.media.previews import measure_jpeg
from uie_lightning.media.profiles import colour_model
from uie_lightning.media.suffixes import RAW_SUFFIXES

MAX_PIXELS = 250_000_000

_PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM", "GIF")
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"hevx", b"mif1", b"msf1")
_JPEG_XL_STARTS = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_GREY_MODES = ("1", "L", "LA")
_STRIP_PIXELS = 200_000
_TAG = ExifTags.Base
# A PNG chunk whose name ends in a capital depends on the pixels. These still hold after a correction.
_LASTING_CHUNKS = (b"cHRM", b"cICP", b"gAMA", b"sRGB", b"tIME", b"sCAL")

# Pillow's own limit would turn away the 200-megapixel photos that phones take.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def read_photo(path: Path, *, most_pixels: int = MAX_PIXELS) -> Photo:
    """Decode by content, not by extension, except for camera RAW, which looks like TIFF."""
    try:
        return _read(path, most_pixels)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except UnidentifiedImageError as error:
        raise UserError(f"{path}: not an image in a supported format, or damaged") from error
    except Image.DecompressionBombError as error:
        raise UserError(f"{path}: above the limit of {MAX_PIXELS:,} pixels") from error
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise nearly any type on a damaged file.
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise UserError(f"{path}: cannot be read ({cause})") from error


def photo_from_pillow(image: Image.Image) -> Photo:
    """Take the pixels of an image in memory as they lie, whatever its orientation tag says."""
    samples, profile = _decode(image)
    return split_channels(samples, format="PNG", profile=profile)


def _read(path: Path, most_pixels: int) -> Photo:
    """Each family's module is imported on its first file, which keeps a JPEG's start short."""
    if path.exists() and not path.is_file():
        raise UserError("not an ordinary file")
    if path.suffix.lower() == ".gpr":
        raise UserError("GoPro's compressed RAW cannot be decoded; convert it to DNG, as Adobe DNG Converter does")
    if path.suffix.lower() in RAW_SUFFIXES:
        from uie_lightning.media.raw import read_raw

        return read_raw(path.read_bytes(), most_pixels)
    with path.open("rb") as file:
        header = file.read(32)
        is_avif = header[4:8] == b"ftyp" and (b"avif" in header or b"avis" in header)
        if is_avif or (header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS):
            from uie_lightning.media.heif import read_avif, read_heic

            return (read_avif if is_avif else read_heic)(path.read_bytes(), most_pixels)
        if header.startswith(_JPEG_XL_STARTS):
            from uie_lightning.media.jpeg_xl import packed_jpeg, read_jpeg_xl

            if jpeg := packed_jpeg(data := path.read_bytes()):
                return replace(_read_with_pillow(io.BytesIO(jpeg), most_pixels), format="JPEG in JXL")
            return read_jpeg_xl(data, most_pixels)
        file.seek(0)
        return _read_with_pillow(file, most_pixels)


def _read_with_pillow(file: BinaryIO, most_pixels: int) -> Photo:
    with Image.open(file, formats=_PILLOW_FORMATS) as image:
        check_size(*image.size, most_pixels)
        _check_single_picture(image)
        kind = "JPEG" if image.format == "MPO" else str(image.format)
        orientation = _orientation(image)
        file.seek(0)
        samples, details = _BESIDE_PILLOW.get(kind, _read_other)(image, file.read())
        if samples is not None:
            samples, profile = turn_upright(samples, orientation), image.info.get("icc_profile")
        else:
            samples, profile = _decode(image)
            if kind != "TIFF":  # Pillow turns a TIFF while loading it.
                samples = turn_upright(samples, orientation)
        tags = {name: image.info.get(name) for name in ("exif", "xmp", "dpi")}
        return split_channels(samples, format=kind, orientation=orientation, profile=profile, **tags | details)


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(_TAG.Orientation, 1)
    except (SyntaxError, struct.error):
        return 1  # Viewers ignore damaged tags too.


def _decode(image: Image.Image) -> tuple[np.ndarray, bytes | None]:
    """Return grey or RGB samples, with alpha if there is any, and the profile they are in."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return np.asarray(image).astype(np.uint16), profile
    if image.mode in ("I", "F"):
        raise UserError("32-bit and floating-point images are not supported; save it as 16-bit")
    if image.mode == "CMYK":
        if colour_model(profile) == b"CMYK":
            from PIL import ImageCms

            source, srgb = io.BytesIO(profile or b""), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
        profile = None
    mode = ("L" if image.mode in _GREY_MODES else "RGB") + "A" * image.has_transparency_data
    image.load()  # A TIFF's size is only final once it has been turned.
    # Pillow's own export holds two more copies of the picture; strips are smaller, and faster too.
    width, height = image.size
    samples, step = np.empty((height, width, len(mode)), np.uint8), max(1, _STRIP_PIXELS // width)
    for top in range(0, height, step):
        strip = image.crop((0, top, width, min(top + step, height)))
        samples[top : top + step] = np.atleast_3d(np.asarray(strip if strip.mode == mode else strip.convert(mode)))
    return samples, profile


# Each of these gives the samples, or None where Pillow's will do, and the photo's fields that Pillow does not fill.
Beside = tuple[np.ndarray | None, dict[str, Any]]


def _read_jpeg(image: JpegImagePlugin.JpegImageFile, data: bytes) -> Beside:
    """Decode straight into an array, in a third of Pillow's time and to the same values."""
    # This decoder would fill in a truncated file with grey, so a file without the end marker is left to Pillow.
    samples, end = None, len(data)
    with suppress(ValueError):
        _, end = measure_jpeg(data)
        samples = imagecodecs.jpeg8_decode(data, outcolorspace="rgb") if image.mode == "RGB" else None
    extras, losses = read_extras(image, data, end)
    return samples, {"jpeg": extras, "losses": losses}


def _read_png(image: Image.Image, data: bytes) -> Beside:
    """Pillow would cut 16 bits to 8."""
    file, chunks, losses = io.BytesIO(data), [], []
    stream = PngImagePlugin.ChunkStream(file)
    file.seek(8)
    with suppress(SyntaxError, struct.error):  # Whether the picture is whole is for its decoder to say.
        while (chunk := stream.read())[0] != b"IEND":
            name, start, length = chunk
            is_field = name == b"eXIf" or data.startswith(b"XML:com.adobe.xmp\0", start)
            if not is_field and (name[3:].islower() or name in _LASTING_CHUNKS):
                chunks.append((name, data[start : start + length]))
            losses += ["content credentials, which sign the old pixels"] * (name == b"caBX")
            file.seek(start + length + 4)
    samples = imagecodecs.png_decode(data) if data[24] == 16 else None
    return samples, {"png_chunks": tuple(chunks), "losses": not_kept(losses)}


def _read_tiff(image: Any, data: bytes) -> Beside:
    """Pillow would cut 16 bits to 8, and drop a channel that is not alpha."""
    from uie_lightning.media.tiff import describe

    tags, described, samples = image.tag_v2, describe(data), None
    photometric, extra = tags.get(_TAG.PhotometricInterpretation), tags.get(_TAG.ExtraSamples, ())
    is_deep, has_data = tags.get(_TAG.BitsPerSample, (8,))[0] == 16, photometric == 2 and extra[:1] == (0,)
    if is_deep and (photometric not in (1, 2) or tags.get(_TAG.SampleFormat, (1,))[0] != 1):
        raise UserError("a 16-bit TIFF must hold unsigned RGB or grey values")
    if is_deep or has_data:
        samples = np.asarray(imagecodecs.tiff_decode(data))
        if samples.ndim == 3:
            planar = tags.get(_TAG.PlanarConfiguration) == 2
            samples = np.ascontiguousarray((np.moveaxis(samples, 0, 2) if planar else samples)[..., :4])
        if extra[:1] == (1,):  # The colours were multiplied by alpha.
            samples[..., :-1] = (samples[..., :-1] * (np.float32(65535) / samples[..., -1:].clip(1))).clip(max=65535)
    losses = not_kept(list(dict.fromkeys(described.losses + ["the channels after the fourth"] * (len(extra) > 1))))
    return samples, {"exif": described.exif(), "xmp": described.xmp, "alpha_is_data": has_data, "losses": losses}


def _read_webp(image: Image.Image, data: bytes) -> Beside:
    start = 12
    while (name := data[start : start + 4]) not in (b"VP8 ", b"VP8L", b""):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        start += 8 + size + size % 2
    return None, {"lossless": name == b"VP8L"}


def _read_other(image: Image.Image, data: bytes) -> Beside:
    return None, {"losses": not_kept(["the comment"] * ("comment" in image.info))}


_BESIDE_PILLOW: dict[str, Callable[[Any, bytes], Beside]] = {
    "JPEG": _read_jpeg,
    "PNG": _read_png,
    "TIFF": _read_tiff,
    "WEBP": _read_webp,
}


def _check_single_picture(image: Image.Image) -> None:
    """Previews may be dropped; the pages of a stack or an animation must not be."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    size = image.size
    image.seek(1)
    if image.size == size:
        raise UserError("holds several pages or frames; save them as separate files")
    image.seek(0)
