"""Conversion between a photo's ICC profile and sRGB, the space that the networks work in."""

from functools import lru_cache

import imagecodecs
import numpy as np

from uie_lightning.errors import UserError

_HDR_TRANSFERS = {16: "PQ (HDR10, Dolby Vision)", 18: "HLG"}


def to_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Convert uint8 or uint16 pixels. Returns `pixels` itself if they are sRGB already."""
    if profile is None or not _needs_conversion(profile):
        return pixels
    return _convert(pixels, profile, imagecodecs.cms_profile("srgb"))


def from_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Undo `to_srgb`."""
    if profile is None or not _needs_conversion(profile):
        return pixels
    return _convert(pixels, imagecodecs.cms_profile("srgb"), profile)


def refuse_hdr(transfer: int | None) -> None:
    """`transfer` is a code of ITU-T H.273, as video and HEIC files give it."""
    if transfer in _HDR_TRANSFERS:
        raise UserError(f"HDR in {_HDR_TRANSFERS[transfer]} is not supported; convert it to SDR first")


def colour_model(profile: bytes | None) -> bytes:
    """The header field that says what the profile describes: b"RGB ", b"GRAY" or b"CMYK"."""
    return (profile or b"")[16:20]


@lru_cache(maxsize=16)
def _needs_conversion(profile: bytes) -> bool:
    if colour_model(profile) != b"RGB ":
        return False
    # sRGB profiles come under many names, so ask what this one does to a cube of colours.
    cube = (np.indices((6, 6, 6)).reshape(3, 36, 6).transpose(1, 2, 0) * 45 + 20).astype(np.uint8)
    try:
        converted = _convert(cube, profile, imagecodecs.cms_profile("srgb"))
    except imagecodecs.CmsError:
        return False  # Viewers show a photo with a damaged profile as sRGB too.
    return bool(np.abs(converted.astype(int) - cube).max() > 2)


def _convert(pixels: np.ndarray, source: bytes, target: bytes) -> np.ndarray:
    return imagecodecs.cms_transform(
        np.ascontiguousarray(pixels), source, target, colorspace="rgb", outcolorspace="rgb"
    )
