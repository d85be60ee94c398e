"""Correcting photos."""

from collections.abc import Sequence
from dataclasses import replace

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.errors import UserError
from uie_lightning.media.photo import Photo
from uie_lightning.media.profiles import from_srgb, to_srgb


def correct_photos(photos: Sequence[Photo], corrector: Corrector, strength: float) -> list[Photo]:
    """Each result stays in its photo's own colour profile, and is blended with the input there."""
    corrected = corrector.correct_several([to_srgb(photo.pixels, photo.profile) for photo in photos])
    return [
        replace(photo, pixels=blend(photo.pixels, from_srgb(pixels, photo.profile), strength))
        for photo, pixels in zip(photos, corrected, strict=True)
    ]


def check_strength(strength: float) -> None:
    if not 0 <= strength <= 1:
        raise UserError(f"strength must be between 0 and 1, not {strength}")
