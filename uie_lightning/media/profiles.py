"""Conversion between a photo's ICC profile and sRGB, the space that the networks work in."""

from dataclasses import replace
from functools import cache, lru_cache

import imagecodecs
import numpy as np

from uie_lightning.media.hdr import BT709, BT2020, D65, HDR_TRANSFERS, PRIMARIES, srgb_to_linear, tone_map
from uie_lightning.media.losses import not_kept
from uie_lightning.media.photo import Photo, to_8_bit

# Codes of ITU-T H.273.
_LINEAR_TRANSFER, SRGB_TRANSFER = 8, 13


def to_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Convert uint8 or uint16 pixels. Returns `pixels` itself if they are sRGB already."""
    if profile is None or not _needs_conversion(profile):
        return pixels
    return _convert(pixels, profile, srgb_profile())


def from_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Undo `to_srgb`."""
    if profile is None or not _needs_conversion(profile):
        return pixels
    return _convert(pixels, srgb_profile(), profile)


def in_writable_profile(photo: Photo) -> Photo:
    """The photo, moved to sRGB if its profile only says how to read colours, as some scanners' and cameras' do."""
    try:
        from_srgb(np.zeros((1, 1, 3), np.uint8), photo.profile)
    except imagecodecs.CmsError:
        losses = photo.losses + not_kept(["the colour profile, which works in one direction only; the copy is sRGB"])
        return replace(photo, pixels=to_srgb(photo.pixels, photo.profile), profile=srgb_profile(), losses=losses)
    return photo


def with_coded_colours(photo: Photo, primaries: int | None, transfer: int | None) -> Photo:
    """Honour colours that a file names by the codes of ITU-T H.273: give it a profile, or tone-map it if it is HDR."""
    if transfer is not None and (tones := tone_map(transfer, primaries or BT2020)):
        deep = photo.pixels.dtype == np.uint16
        pixels = tones.to_ordinary(photo.pixels if deep else photo.pixels * np.uint16(257))
        losses = photo.losses + not_kept([f"HDR ({HDR_TRANSFERS[transfer]}); the copy is tone-mapped to sRGB"])
        return replace(photo, pixels=pixels if deep else to_8_bit(pixels), profile=None, losses=losses)
    primaries, linear = primaries if primaries in PRIMARIES else BT709, transfer == _LINEAR_TRANSFER
    if photo.profile or (primaries == BT709 and not linear):
        return photo
    # Viewers show the curves of BT.709 and BT.2020 as that of sRGB.
    levels = np.linspace(0, 1, 1024)
    profile = imagecodecs.cms_profile(
        "rgb",
        whitepoint=(*D65, 1),
        primaries=[value for x, y in PRIMARIES[primaries] for value in (x, y, 1)],
        transferfunction=np.rint(65535 * (levels if linear else srgb_to_linear(levels))).astype(np.uint16),
    )
    return replace(photo, profile=profile)


@cache
def srgb_profile() -> bytes:
    return imagecodecs.cms_profile("srgb")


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
        converted = _convert(cube, profile, srgb_profile())
    except imagecodecs.CmsError:
        return False  # Viewers show a photo with a damaged profile as sRGB too.
    return bool(np.abs(converted.astype(int) - cube).max() > 2)


def _convert(pixels: np.ndarray, source: bytes, target: bytes) -> np.ndarray:
    return imagecodecs.cms_transform(
        np.ascontiguousarray(pixels), source, target, colorspace="rgb", outcolorspace="rgb"
    )
