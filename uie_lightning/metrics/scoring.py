"""The one scoring path of validation, testing, `evaluate` and `uie score`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from torch import Tensor

from uie_lightning.errors import UserError
from uie_lightning.metrics import brisque, ciede2000, fidelity, niqe, uciqe, uiqm
from uie_lightning.metrics.batches import holds_nan, undefined
from uie_lightning.metrics.names import (
    DEFAULT_UCIQE,
    DEFAULT_UIQM,
    FULL_REFERENCE,
    NO_REFERENCE,
    UIQM_FAMILY,
    UciqeVariant,
    UiqmVariant,
)
from uie_lightning.metrics.results import ImageScores

_PAIRED = {"psnr": fidelity.psnr, "ssim": fidelity.ssim, "ciede2000": ciede2000.ciede2000}


class Scorer:
    """Scores each image of a batch. A score that is undefined is NaN and comes with its reason."""

    def __init__(
        self,
        *,
        names: Sequence[str],
        uiqm_variant: UiqmVariant = DEFAULT_UIQM,
        uciqe_variant: UciqeVariant = DEFAULT_UCIQE,
        params_dir: Path | None = None,
    ) -> None:
        for name in names:
            _check_choice("metric", name, FULL_REFERENCE + NO_REFERENCE)
        _check_choice("UIQM variant", uiqm_variant, get_args(UiqmVariant))
        _check_choice("UCIQE variant", uciqe_variant, get_args(UciqeVariant))
        self.names = tuple(names)
        self.protocol: dict[str, str] = {"uiqm_variant": uiqm_variant, "uciqe_variant": uciqe_variant}
        self._uiqm_variant = uiqm_variant
        self._unpaired: dict[str, Callable[[Tensor], Tensor]] = {"uciqe": partial(uciqe.uciqe, variant=uciqe_variant)}
        self._unavailable: dict[str, str] = {}
        for name, measure, load in (
            ("niqe", niqe.niqe, niqe.load_niqe_model),
            ("brisque", brisque.brisque, brisque.load_brisque_model),
        ):
            if name in names:
                self._add_fitted_metric(name, measure, load, params_dir)

    def __call__(self, images: Tensor, references: Tensor | None = None) -> list[ImageScores]:
        """Score uint8 images, or floats in [0, 1]. Without references, the scores that need them are left out."""
        names = [name for name in self.names if references is not None or name not in FULL_REFERENCE]
        columns = {name: self._unpaired[name](images) for name in names if name in self._unpaired}
        if references is not None:
            columns |= {name: _PAIRED[name](images, references) for name in names if name in _PAIRED}
        if set(names) & set(UIQM_FAMILY):
            columns.update(zip(UIQM_FAMILY, uiqm.uiqm_with_parts(images, variant=self._uiqm_variant).T, strict=True))

        scores = [ImageScores({}, {}) for _ in images]
        for name in names:
            for image, value, score in zip(images, columns[name].tolist(), scores, strict=True):
                score.values[name] = value if math.isfinite(value) else math.nan
                if not math.isfinite(value):
                    score.reasons[name] = self._unavailable.get(name) or self._reason(name, value, image)
        return scores

    def _add_fitted_metric(
        self, name: str, measure: Callable[..., Tensor], load: Callable[[Path | None], object], folder: Path | None
    ) -> None:
        try:
            self._unpaired[name] = partial(measure, model=load(folder))
        except UserError as error:
            self._unpaired[name] = undefined
            self._unavailable[name] = str(error)

    def _reason(self, name: str, value: float, image: Tensor) -> str:
        if math.isinf(value):
            return "infinite, as the image equals its reference"
        if holds_nan(image[None]):
            return "the image holds NaN"
        if name == "niqe":
            return f"the image is too small or too flat: it needs two {niqe.BLOCK}x{niqe.BLOCK} blocks with detail"
        block = uiqm.DEFINITIONS[self._uiqm_variant].block
        sides = {"ssim": fidelity.SSIM_WINDOW, "brisque": brisque.SMALLEST_SIDE} | dict.fromkeys(UIQM_FAMILY, block)
        if min(image.shape[1:]) < sides.get(name, 1):
            return f"the image is too small: it needs {sides[name]} pixels a side"
        return "the reference holds NaN" if name in FULL_REFERENCE else "the image is too flat"


def _check_choice(kind: str, choice: str, choices: Sequence[str]) -> None:
    if choice not in choices:
        raise UserError(f"Unknown {kind} {choice!r}; choose from {', '.join(choices)}")
