"""Correcting photos."""

from collections.abc import Sequence
from dataclasses import replace

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.media.photo import Photo
from uie_lightning.media.profiles import from_srgb, to_srgb


def correct_photos(photos: Sequence[Photo], corrector: Corrector, strength: float) -> list[Photo]:
    """Each result stays in its photo's own colour profile, and is blended with the input there."""
    corrected = [corrector.correct(to_srgb(photo.pixels, photo.profile)) for photo in photos]
    return [
        replace(photo, pixels=blend(photo.pixels, from_srgb(pixels, photo.profile), strength))
        for photo, pixels in zip(photos, corrected, strict=True)
    ]
