"""The pictures that the page shows, from caches of a fixed size."""

import io
import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import imagecodecs
import numpy as np

from uie_lightning.enhance.correctors import TwoStepCorrector
from uie_lightning.enhance.ledger import stamp
from uie_lightning.enhance.looks import Look, Looks
from uie_lightning.enhance.pixels import blend
from uie_lightning.enhance.plan import Job, check_file
from uie_lightning.errors import UserError
from uie_lightning.media.jpeg import write_jpeg
from uie_lightning.media.photo import Photo, to_8_bit, turn_as_stored, turn_upright
from uie_lightning.media.photo_writer import DEFAULT_QUALITY
from uie_lightning.preview.decoding import Decoded, decode, reduce

TILE_SIDE, LARGEST_VIEW = 400, 2400
_KEPT_TILES, _KEPT_VIEWS = 256, 4
# A photo up to this size may go through a network directly, without coefficients.
_DIRECT_SIDE = 1024

Region = tuple[int, ...]
"""Left, top, right and bottom, in pixels of the whole picture."""


class Pictures:
    """Each method gives 8-bit sRGB, corrected with `looks` or else as it was taken."""

    def __init__(self) -> None:
        self._tiles = _cached_decode(_KEPT_TILES, rough=True)
        self._views, self._wholes = _cached_decode(_KEPT_VIEWS), _cached_decode(1)
        self._estimate = lru_cache(_KEPT_VIEWS)(lambda model, picture: model.estimate(picture.pixels))
        self._corrected_whole: tuple[object, np.ndarray] | None = None

    def tile(self, job: Job, looks: Looks) -> tuple[np.ndarray, Decoded]:
        picture = self._tiles(job, TILE_SIDE, None)
        return to_8_bit(self._correct(picture, job, looks, _estimate_afresh)), picture

    def view(self, job: Job, looks: Looks | None, side: int, seconds: float | None) -> tuple[np.ndarray, Decoded]:
        """Reduced and then corrected, which is fast enough for a slider."""
        picture = self._views(job, side, seconds)
        return to_8_bit(self._correct(picture, job, looks, self._estimate) if looks else picture.pixels), picture

    def detail(
        self, job: Job, looks: Looks | None, side: int, seconds: float | None, region: Region
    ) -> tuple[np.ndarray, Decoded]:
        """Corrected whole, as the written file is, and only then cropped and reduced."""
        picture = self._wholes(job, None, seconds)
        pixels = picture.pixels
        if looks:
            key = picture, json.dumps(looks.identity(job.name))
            if self._corrected_whole is None or self._corrected_whole[0] != key:
                self._corrected_whole = None
                self._corrected_whole = key, _as_written(picture, looks.of(job.name))
            pixels = self._corrected_whole[1]
        left, top, right, bottom = region
        if not (crop := pixels[top:bottom, left:right]).size:
            raise UserError("that part lies outside the picture")
        return to_8_bit(reduce(crop, side)), picture

    @staticmethod
    def _correct(
        picture: Decoded, job: Job, looks: Looks, estimate: Callable[[TwoStepCorrector, Decoded], np.ndarray]
    ) -> np.ndarray:
        look, model = looks.of(job.name), looks.model(job.name).corrector
        direct = picture.duration is None and max(picture.full_size) <= _DIRECT_SIDE
        if direct or not (isinstance(look.corrector, TwoStepCorrector) and isinstance(model, TwoStepCorrector)):
            return look.correct(picture.pixels)
        # The controls do not change the coefficients, so a slider does not run the network again.
        return blend(picture.pixels, look.corrector.apply(picture.pixels, estimate(model, picture)), look.strength)


def _as_written(picture: Decoded, look: Look) -> np.ndarray:
    """With what a JPEG's compression changes. At strength 0 the file is copied instead."""
    pixels, orientation, file = look.correct(picture.pixels), picture.jpeg_orientation, io.BytesIO()
    if orientation is None or not look.strength:
        return pixels
    write_jpeg(turn_as_stored(pixels, orientation), Photo(pixels=pixels, format="JPEG"), file, DEFAULT_QUALITY)
    return turn_upright(imagecodecs.jpeg8_decode(file.getvalue()), orientation)


def _estimate_afresh(model: TwoStepCorrector, picture: Decoded) -> np.ndarray:
    return model.estimate(picture.pixels)


def _cached_decode(count: int, *, rough: bool = False) -> Callable[[Job, int | None, float | None], Decoded]:
    @lru_cache(count)
    def of_version(path: Path, side: int | None, seconds: float | None, *version: int) -> Decoded:
        return decode(path, side, seconds, rough=rough)

    def read(job: Job, side: int | None, seconds: float | None) -> Decoded:
        if job.refused:
            raise UserError(job.refused)
        return of_version(job.source, side, seconds, *stamp(check_file(job.source)))

    return read
