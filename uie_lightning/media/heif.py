"""HEIC and AVIF: one container, with HEVC or AV1 inside."""

import io
from dataclasses import replace
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from uie_lightning.errors import UserError, import_extra
from uie_lightning.media import xmp
from uie_lightning.media.boxes import Box, parse_boxes
from uie_lightning.media.losses import not_kept
from uie_lightning.media.photo import Photo, check_size, split_channels, to_8_bit, turn_upright, widen
from uie_lightning.media.profiles import with_coded_colours

# `quality` is JPEG's. These encoders reach about the same fidelity at much lower numbers.
_JPEG_QUALITIES, _HEIC_QUALITIES, _AVIF_QUALITIES = (1, 75, 95, 100), (1, 42, 60, 100), (1, 58, 82, 100)
_UNSPECIFIED = 2


def read_heic(data: bytes, most_pixels: int) -> Photo:
    pillow_heif = import_extra("pillow_heif", "heic")
    heif = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_size(heif.size[0], heif.size[1], most_pixels)
    # libheif has turned the picture already, so the tags must not ask for it again.
    pillow_heif.set_orientation(heif.info)
    photo = split_channels(np.array(heif), format="HEIF", **_tags(heif.info))
    losses = [f"{len(heif) - 1} further picture{'s' * (len(heif) > 2)}"] * (len(heif) > 1)
    losses += ["the depth map"] * bool(heif.info.get("depth_images"))
    losses += [f"the {kind.rpartition(':')[2]} layer" for kind in heif.info.get("aux", ())]
    losses += [f"a block of {block['type'].strip()} tags" for block in heif.info.get("metadata", ())]
    losses += ["the thumbnail"] * bool(heif.info.get("thumbnails"))
    codes = heif.info.get("nclx_profile", {})
    return _finish(photo, _outer(data), codes.get("color_primaries"), codes.get("transfer_characteristics"), losses)


def read_avif(data: bytes, most_pixels: int) -> Photo:
    outer = _outer(data)
    properties = outer.find(b"meta").opened(4).find(b"iprp").opened(0).find(b"ipco").opened(0)
    flags = properties.find(b"av1C").body[2]
    bits = 8 + 2 * bool(flags & 0x40) + 2 * bool(flags & 0x20)
    with Image.open(io.BytesIO(data), formats=["AVIF"]) as image:
        check_size(*image.size, most_pixels)
        if getattr(image, "is_animated", False):
            raise UserError("holds several frames; save them as separate files")
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        # Pillow has the tags, but cuts deeper pictures to 8 bits.
        samples = np.array(image) if bits == 8 else widen(imagecodecs.avif_decode(data), bits)
        photo = split_channels(
            turn_upright(samples, orientation), format="AVIF", orientation=orientation, **_tags(image.info)
        )
    codes = next((box.body for box in properties.all(b"colr") if box.body.startswith(b"nclx")), bytes(8))
    losses = [f"{bits} bits, as AVIF is written with 8"] * (bits > 8)
    return _finish(photo, outer, int.from_bytes(codes[4:6]), int.from_bytes(codes[6:8]), losses)


def write_heic(samples: np.ndarray, file: BinaryIO, quality: int, tags: dict[str, Any]) -> None:
    import pillow_heif  # An extra, without which the photo could not have been read.

    height, width, channels = np.atleast_3d(samples).shape
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1] + ";16" * (samples.dtype == np.uint16)
    # Otherwise the file would claim sRGB beside its profile.
    codes = {"color_primaries": _UNSPECIFIED, "transfer_characteristics": _UNSPECIFIED} if "icc_profile" in tags else {}
    level = round(np.interp(quality, _JPEG_QUALITIES, _HEIC_QUALITIES))
    pillow_heif.encode(mode, (width, height), samples.tobytes(), file, quality=level, **tags, **codes)


def write_avif(samples: np.ndarray, file: BinaryIO, quality: int, tags: dict[str, Any]) -> None:
    level = round(np.interp(quality, _JPEG_QUALITIES, _AVIF_QUALITIES))
    Image.fromarray(to_8_bit(samples)).save(file, "AVIF", quality=level, speed=8, **tags)


def _outer(data: bytes) -> Box:
    return Box(b"", children=parse_boxes(data))


def _tags(info: Any) -> dict[str, Any]:
    packet = info.get("xmp")
    return {
        "profile": info.get("icc_profile"),
        "exif": info.get("exif"),
        "xmp": packet and xmp.without_attachments(packet),
    }


def _finish(photo: Photo, outer: Box, primaries: int | None, transfer: int | None, losses: list[str]) -> Photo:
    losses += ["the gain map"] * (b"tmap" in outer.find(b"ftyp").body) + ["the motion clip"] * (b"mpvd" in outer)
    photo = with_coded_colours(photo, primaries, transfer)
    return replace(photo, losses=photo.losses + not_kept(losses))
