"""Correcting photos."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.pixels import blend
from uie_lightning.errors import UserError
from uie_lightning.media.jpeg import with_motion
from uie_lightning.media.photo import Photo
from uie_lightning.media.profiles import from_srgb, in_writable_profile, to_srgb


def correct_photos(photos: Sequence[Photo], corrector: Corrector, strength: float) -> list[Photo]:
    """Each result stays in its photo's own colour profile, and is blended with the input there."""
    return [_correct(in_writable_profile(photo), corrector, strength) for photo in photos]


def correct_motion(photo: Photo, corrector: Corrector, strength: float) -> Photo:
    """Correct the clip of a motion photo. One that cannot be read stays as it is, with a warning."""
    if not photo.jpeg.motion:
        return photo
    from uie_lightning.enhance.videos import correct_clip  # Other photos start sooner without PyAV.

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "old.mp4"), Path(folder, "new.mp4")
        source.write_bytes(photo.jpeg.motion)
        try:
            warnings = correct_clip(source, target, corrector, strength=strength)
            photo = with_motion(photo, target.read_bytes())
        except UserError as error:
            warnings = [f"copied without correction ({str(error).removeprefix(f'{source}: ')})"]
    return replace(photo, losses=(*photo.losses, *(f"its motion clip: {warning}" for warning in warnings)))


def _correct(photo: Photo, corrector: Corrector, strength: float) -> Photo:
    corrected = from_srgb(corrector.correct(to_srgb(photo.pixels, photo.profile)), photo.profile)
    return replace(photo, pixels=blend(photo.pixels, corrected, strength))
