"""NIQE (Mittal, Soundararajan and Bovik, 2013), as the LIVE release computes it."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from scipy.io import loadmat
from torch import Tensor

from uie_lightning.metrics.batches import per_image, undefined
from uie_lightning.metrics.natural_statistics import fit_asymmetric, fit_neighbour_products, grey, halve, normalise
from uie_lightning.metrics.parameter_files import NIQE_MODEL, verified_path

BLOCK = 96
_SHIFTS = ((0, 1), (1, 0), (1, 1), (1, -1))


class NiqeModel(NamedTuple):
    """The distribution of the 36 features over pristine photos."""

    mean: Tensor
    covariance: Tensor


def load_niqe_model(folder: Path | None = None) -> NiqeModel:
    arrays = loadmat(verified_path(NIQE_MODEL, folder))
    return NiqeModel(torch.tensor(arrays["mu_prisparam"][0]), torch.tensor(arrays["cov_prisparam"]))


def niqe(images: Tensor, model: NiqeModel) -> Tensor:
    """NaN for an image with fewer than two 96 x 96 blocks that are not flat."""
    return per_image(partial(_measure, model=model), images)


def _measure(images: Tensor, model: NiqeModel) -> Tensor:
    rows, columns = (side // BLOCK for side in images.shape[-2:])
    if rows * columns < 2:
        return undefined(images)
    luma = grey(images[..., : rows * BLOCK, : columns * BLOCK])
    features = torch.cat([_block_features(luma, BLOCK), _block_features(halve(luma), BLOCK // 2)], dim=-1)

    usable = features.isfinite().all(-1, keepdim=True)
    count = usable.sum(1, keepdim=True)
    kept = features.where(usable, 0)
    centred = (kept - kept.sum(1, keepdim=True) / count).where(usable, 0)
    covariance = centred.mT @ centred / (count - 1).clamp_min(1)

    gap = model.mean.to(images.device) - features.nanmean(1)
    precision = torch.linalg.pinv((model.covariance.to(images.device) + covariance) / 2, hermitian=True)
    distance = torch.einsum("ni,nij,nj->n", gap, precision, gap).sqrt()
    return distance.where(count.flatten() >= 2, torch.nan)


def _block_features(luma: Tensor, block: int) -> Tensor:
    """N x blocks x 18."""
    blocks = normalise(luma, padding="replicate").unfold(1, block, block).unfold(2, block, block).flatten(1, 2)
    own = fit_asymmetric(blocks)
    mean_scale = (own.left_deviation + own.right_deviation) / 2 * own.scale_per_deviation
    shape, mean, left, right, scale = fit_neighbour_products(blocks, _SHIFTS)
    neighbours = torch.stack([shape, mean, left * scale, right * scale], dim=-1).flatten(-2)
    return torch.cat([own.shape, mean_scale, neighbours], dim=-1)
