"""The one image reader, shared by training, scoring and enhancing."""

import io
import struct
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from uie_lightning.errors import UserError, import_extra
from uie_lightning.media.photo import Photo, split_channels, turn_upright
from uie_lightning.media.profiles import colour_model, refuse_hdr
from uie_lightning.media.suffixes import RAW_SUFFIXES

MAX_PIXELS = 250_000_000

_PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM", "GIF")
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"hevx", b"mif1", b"msf1")
_GREY_MODES = ("1", "L", "LA")
_STRIP_PIXELS = 200_000
_TAG = ExifTags.Base
# A TIFF keeps its own layout among the EXIF tags. These describe the photo instead.
_DESCRIPTIVE_TAGS = (
    _TAG.ImageDescription,
    _TAG.Make,
    _TAG.Model,
    _TAG.Orientation,
    _TAG.Software,
    _TAG.DateTime,
    _TAG.Artist,
    _TAG.Copyright,
)

# Pillow's own limit would turn away the 200-megapixel photos that phones take.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def read_photo(path: Path, *, most_pixels: int = MAX_PIXELS) -> Photo:
    """Decode by content, not by extension, except for camera RAW, which looks like TIFF."""
    try:
        with path.open("rb") as file:
            header = file.read(32)
            file.seek(0)
            if path.suffix.lower() in RAW_SUFFIXES:
                return _read_raw(file, most_pixels)
            if header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS:
                return _read_heif(file, most_pixels)
            return _read_with_pillow(file, header, most_pixels)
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


def _read_with_pillow(file: BinaryIO, header: bytes, most_pixels: int) -> Photo:
    with Image.open(file, formats=_PILLOW_FORMATS) as image:
        _check_size(*image.size, most_pixels)
        _check_single_picture(image)
        kind = "JPEG" if image.format == "MPO" else str(image.format)
        orientation = _orientation(image)
        # ImageMagick writes a PNG's tags as text.
        has_no_block = kind == "TIFF" or "Raw profile type exif" in image.info
        exif = _descriptive_tags(image.getexif()) if has_no_block else image.info.get("exif")
        samples = _decode_jpeg(image, file) if kind == "JPEG" else _decode_16_bit(image, file, header)
        if samples is not None:
            samples, profile = turn_upright(samples, orientation), image.info.get("icc_profile")
        else:
            samples, profile = _decode(image)
            if kind != "TIFF":  # Pillow turns a TIFF while loading it.
                samples = turn_upright(samples, orientation)
        return split_channels(
            samples,
            format=kind,
            orientation=orientation,
            profile=profile,
            exif=exif,
            xmp=image.info.get("xmp"),
            dpi=image.info.get("dpi"),
            lossless=kind == "WEBP" and _is_lossless_webp(file),
        )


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


def _decode_jpeg(image: Image.Image, file: BinaryIO) -> np.ndarray | None:
    """Decode straight into an array, in a third of Pillow's time and to the same values; or return None."""
    file.seek(0)
    data = file.read()
    # This decoder would fill in a truncated file with grey, so a file without the end marker is left to Pillow.
    if image.mode != "RGB" or not data.rstrip(b"\0").endswith(b"\xff\xd9"):
        return None
    return imagecodecs.jpeg8_decode(data, outcolorspace="rgb")


def _decode_16_bit(image: Image.Image, file: BinaryIO, header: bytes) -> np.ndarray | None:
    """Decode the files that Pillow would cut to 8 bits; return None for any other."""
    if image.format == "PNG" and header[24] == 16:
        file.seek(0)
        return imagecodecs.png_decode(file.read())
    tags = getattr(image, "tag_v2", {})
    if tags.get(_TAG.BitsPerSample, (8,))[0] != 16:
        return None
    photometric = tags.get(_TAG.PhotometricInterpretation)
    if photometric not in (1, 2) or tags.get(_TAG.SampleFormat, (1,))[0] != 1:
        raise UserError("a 16-bit TIFF must hold unsigned RGB or grey values")
    file.seek(0)
    samples = np.asarray(imagecodecs.tiff_decode(file.read()))
    if samples.ndim == 3 and tags.get(_TAG.PlanarConfiguration) == 2:
        samples = np.ascontiguousarray(np.moveaxis(samples, 0, 2))
    return samples


def _read_heif(file: BinaryIO, most_pixels: int) -> Photo:
    pillow_heif = import_extra("pillow_heif", "heic")
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    _check_size(heif.size[0], heif.size[1], most_pixels)
    refuse_hdr(heif.info.get("nclx_profile", {}).get("transfer_characteristics"))
    # libheif has turned the picture already, so the tags must not ask for it again.
    pillow_heif.set_orientation(heif.info)
    return split_channels(
        np.array(heif),
        format="HEIF",
        profile=heif.info.get("icc_profile"),
        exif=heif.info.get("exif"),
        xmp=heif.info.get("xmp"),
    )


def _read_raw(file: BinaryIO, most_pixels: int) -> Photo:
    with import_extra("rawpy", "raw").imread(file) as raw:
        _check_size(raw.sizes.width, raw.sizes.height, most_pixels)
        # (2.4, 12.92) is the sRGB curve; LibRaw's default is that of BT.709.
        pixels = raw.postprocess(use_camera_wb=True, output_bps=16, gamma=(2.4, 12.92))
    return Photo(pixels=pixels, format="TIFF", exif=_raw_exif(file))


def _raw_exif(file: BinaryIO) -> bytes | None:
    """The camera's tags, for the RAW formats that are laid out as TIFF."""
    file.seek(0)
    if file.read(4) not in (b"II*\0", b"MM\0*"):
        return None
    file.seek(0)
    exif = Image.Exif()
    exif.load_from_fp(file)
    exif.pop(_TAG.Orientation, None)  # LibRaw has turned the picture.
    return _descriptive_tags(exif)


def _descriptive_tags(source: Image.Exif) -> bytes:
    exif = Image.Exif()
    exif.update({tag: source[tag] for tag in _DESCRIPTIVE_TAGS if tag in source})
    for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        # These two hold offsets into the old file.
        stale = (ExifTags.IFD.Interop, ExifTags.IFD.MakerNote)
        if tags := {k: v for k, v in source.get_ifd(directory).items() if k not in stale}:
            exif[directory] = tags
    return exif.tobytes()


def _check_size(width: int, height: int, most_pixels: int) -> None:
    if width * height > most_pixels:
        raise UserError(f"{width}×{height} is above the limit of {most_pixels:,} pixels")


def _check_single_picture(image: Image.Image) -> None:
    """Previews may be dropped; the pages of a stack or an animation must not be."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    size = image.size
    image.seek(1)
    if image.size == size:
        raise UserError("holds several pages or frames; save them as separate files")
    image.seek(0)


def _is_lossless_webp(file: BinaryIO) -> bool:
    file.seek(12)
    while (chunk := file.read(8))[:4] not in (b"VP8 ", b"VP8L", b""):
        size = int.from_bytes(chunk[4:], "little")
        file.seek(size + size % 2, io.SEEK_CUR)
    return chunk[:4] == b"VP8L"
