"""The scores as torchmetrics metrics: the mean over images, leaving out and counting those that are undefined."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from uie_lightning.metrics.brisque import brisque, load_brisque_model
from uie_lightning.metrics.ciede2000 import ciede2000
from uie_lightning.metrics.fidelity import psnr, ssim
from uie_lightning.metrics.names import DEFAULT_UCIQE, DEFAULT_UIQM, UIQM_FAMILY, UciqeVariant, UiqmVariant
from uie_lightning.metrics.niqe import load_niqe_model, niqe
from uie_lightning.metrics.uciqe import uciqe
from uie_lightning.metrics.uiqm import uiqm_with_parts

# Sums of whole numbers do not depend on batch size or process count, and need no float64 on the device.
_STEPS_PER_UNIT = 2**32


class _ImageMean(Metric):
    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    total: Tensor
    count: Tensor
    undefined: Tensor

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for state in ("total", "count", "undefined"):
            self.add_state(state, torch.tensor(0), dist_reduce_fx="sum")

    def compute(self) -> Tensor:
        return self.total / (self.count * _STEPS_PER_UNIT)

    def _add(self, scores: Tensor) -> None:
        defined = scores.isfinite()
        self.total += (scores.where(defined, 0) * _STEPS_PER_UNIT).round().long().sum().to(self.device)
        self.count += defined.sum().to(self.device)
        self.undefined += (~defined).sum().to(self.device)


class PSNR(_ImageMean):
    def update(self, preds: Tensor, target: Tensor) -> None:
        self._add(psnr(preds, target))


class SSIM(_ImageMean):
    def update(self, preds: Tensor, target: Tensor) -> None:
        self._add(ssim(preds, target))


class CIEDE2000(_ImageMean):
    higher_is_better = False

    def update(self, preds: Tensor, target: Tensor) -> None:
        self._add(ciede2000(preds, target))


class UIQM(_ImageMean):
    _part = "uiqm"

    def __init__(self, *, variant: UiqmVariant = DEFAULT_UIQM, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.variant = variant

    def update(self, preds: Tensor) -> None:
        self._add(uiqm_with_parts(preds, variant=self.variant)[:, UIQM_FAMILY.index(self._part)])


class UICM(UIQM):
    _part = "uicm"


class UISM(UIQM):
    _part = "uism"


class UIConM(UIQM):
    _part = "uiconm"


class UCIQE(_ImageMean):
    def __init__(self, *, variant: UciqeVariant = DEFAULT_UCIQE, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.variant = variant

    def update(self, preds: Tensor) -> None:
        self._add(uciqe(preds, variant=self.variant))


class NIQE(_ImageMean):
    higher_is_better = False

    def __init__(self, *, params_dir: Path | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.model = load_niqe_model(params_dir)

    def update(self, preds: Tensor) -> None:
        self._add(niqe(preds, self.model))


class BRISQUE(_ImageMean):
    higher_is_better = False

    def __init__(self, *, params_dir: Path | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.model = load_brisque_model(params_dir)

    def update(self, preds: Tensor) -> None:
        self._add(brisque(preds, self.model))
