"""Correcting one photo."""

from dataclasses import replace

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.errors import UserError
from uie_lightning.imaging.photo import Photo
from uie_lightning.imaging.profiles import from_srgb, to_srgb


def correct_photo(photo: Photo, corrector: Corrector, strength: float) -> Photo:
    """The result stays in the photo's own colour profile, and is blended with the input there."""
    corrected = from_srgb(corrector.correct(to_srgb(photo.pixels, photo.profile)), photo.profile)
    return replace(photo, pixels=blend(photo.pixels, corrected, strength))


def check_strength(strength: float) -> None:
    if not 0 <= strength <= 1:
        raise UserError(f"strength must be between 0 and 1, not {strength}")
