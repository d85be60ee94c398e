"""Developing camera RAW."""

import io

from PIL import Image

from uie_lightning.errors import import_extra
from uie_lightning.media import tiff, xmp
from uie_lightning.media.losses import not_kept
from uie_lightning.media.photo import EXIF_PREFIX, Photo, check_size
from uie_lightning.media.profiles import srgb_profile

_XMP_START, _XMP_END = b"<x:xmpmeta", b"</x:xmpmeta>"
# The picture is developed and upright, so no editor must do either again.
_XMP_CHANGES = {b"crs:AlreadyApplied": b"True", b"tiff:Orientation": b"1", b"dc:format": b"image/tiff"}


def read_raw(data: bytes, most_pixels: int) -> Photo:
    """With the camera's white balance and at the exposure it was taken with, so a set keeps its differences."""
    rawpy = import_extra("rawpy", "raw")
    with rawpy.imread(io.BytesIO(data)) as raw:
        check_size(raw.sizes.width, raw.sizes.height, most_pixels)
        described = raw_tags(data)
        pixels = raw.postprocess(
            use_camera_wb=True,
            no_auto_bright=True,
            adjust_maximum_thr=0,
            bright=2**described.stops,
            output_bps=16,
            gamma=(2.4, 12.92),  # The sRGB curve; LibRaw's default is that of BT.709.
        )
    packet = described.xmp
    for name, value in _XMP_CHANGES.items():
        packet = packet and xmp.replaced(packet, name, value)
    losses = dict.fromkeys(["the tags for developing RAW", "maker notes", "previews", *described.losses])
    return Photo(
        pixels=pixels,
        format="TIFF",
        profile=srgb_profile(),
        exif=described.exif(),
        xmp=packet,
        losses=not_kept(list(losses)),
    )


def raw_tags(data: bytes) -> tiff.Description:
    if data.startswith(b"FUJIFILM"):  # A RAF keeps them in its preview.
        with Image.open(io.BytesIO(data[int.from_bytes(data[84:88]) :]), formats=["JPEG"]) as preview:
            described = tiff.describe(preview.info.get("exif", b"").removeprefix(EXIF_PREFIX), raw=True)
            described.xmp = preview.info.get("xmp")
        return described
    if data[4:12] != b"ftypcrx ":
        return tiff.describe(data, raw=True)
    # A CR3 keeps each directory as a TIFF of its own, in a box near the start.
    described = tiff.describe(_box(data, b"CMT1"), raw=True)
    for code, name in ((tiff.EXIF, b"CMT2"), (tiff.GPS, b"CMT4")):
        if block := _box(data, name):
            described.tags[code] = tiff.directory(block)
    if (start := data.find(_XMP_START)) >= 0:
        described.xmp = data[start : data.find(_XMP_END, start) + len(_XMP_END)]
    return described


def _box(data: bytes, kind: bytes) -> bytes:
    at = data.find(kind + b"II*\0")
    return b"" if at < 0 else data[at + 4 : at - 4 + int.from_bytes(data[at - 4 : at])]
