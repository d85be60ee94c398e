"""The time that the scores take for a 256 x 256 image."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import interpolate
from torchmetrics.functional.image import structural_similarity_index_measure

from uie_lightning.bench.plain_metrics import plain_brisque, plain_niqe, plain_uciqe, plain_uiqm
from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.imaging.colour import quantise
from uie_lightning.metrics.brisque import BrisqueModel, brisque
from uie_lightning.metrics.fidelity import ssim
from uie_lightning.metrics.niqe import NiqeModel, niqe
from uie_lightning.metrics.uciqe import uciqe
from uie_lightning.metrics.uiqm import uiqm_with_parts

_PLAIN = "vectorised NumPy and SciPy"


def scoring_rows(*, count: int = 16, repeats: int = 9) -> list[Row]:
    """Seconds per image in a batch of `count`. The time does not depend on the parameters, so these are made up."""
    images = textured_images(count, 256, 256)
    arrays = images.permute(0, 2, 3, 1).contiguous().numpy()
    niqe_model, brisque_model = stand_in_models()
    metrics: dict[str, tuple[Callable[..., object], Callable[..., object]]] = {
        "UIQM": (uiqm_with_parts, plain_uiqm),
        "UCIQE": (uciqe, plain_uciqe),
        "NIQE": (partial(niqe, model=niqe_model), partial(plain_niqe, model=niqe_model)),
        "BRISQUE": (partial(brisque, model=brisque_model), partial(plain_brisque, model=brisque_model)),
    }

    def row(name: str, ours: Callable[[], object], baseline: str, theirs: Callable[[], object]) -> Row:
        # Not in turns: each library's idle threads keep spinning, which would slow the other.
        value, baseline_value = (median_seconds(call, repeats=repeats)[0] / count for call in (ours, theirs))
        return comparison_row(name, value, baseline=baseline, baseline_value=baseline_value)

    def one_by_one(plain: Callable[..., object]) -> list[object]:
        return [plain(array) for array in arrays]

    rows = [
        row(name, partial(ours, images), _PLAIN, partial(one_by_one, plain)) for name, (ours, plain) in metrics.items()
    ]
    total, plain_total = (sum(each[key] for each in rows) for key in ("value", "baseline_value"))
    rows.append(comparison_row("these four together", total, baseline=_PLAIN, baseline_value=plain_total))
    pair = images / 255, images.flip(0) / 255
    library = partial(structural_similarity_index_measure, *pair, data_range=1.0)
    return [*rows, row("SSIM", partial(ssim, *pair), "torchmetrics", library)]


def textured_images(count: int, height: int, width: int) -> Tensor:
    """Random uint8 images with detail at several scales and no flat region."""
    generator = torch.Generator().manual_seed(0)
    noises = (torch.rand(count, 3, side, side, generator=generator) for side in (4, 16, 64, 256))
    return quantise(torch.stack([interpolate(noise, (height, width), mode="bilinear") for noise in noises]).mean(0))


def stand_in_models() -> tuple[NiqeModel, BrisqueModel]:
    """Random parameters of the same shapes as LIVE's."""
    random = partial(torch.rand, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    ranges = torch.stack([random(36) - 4, random(36) + 4])
    niqe_model = NiqeModel(random(36), random(36).diag())
    return niqe_model, BrisqueModel(random(774, 36), random(774), ranges, gamma=0.05, rho=0.0)
