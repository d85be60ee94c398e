"""BRISQUE (Mittal, Moorthy and Bovik, 2012), as the LIVE release computes it."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from uie_lightning.metrics.batches import per_image, undefined
from uie_lightning.metrics.natural_statistics import fit_neighbour_products, fit_symmetric, grey, halve, normalise
from uie_lightning.metrics.parameter_files import BRISQUE_MODEL, BRISQUE_RANGES, verified_path

SMALLEST_SIDE = 7
_SHIFTS = ((0, 1), (1, 0), (1, 1), (-1, 1))
_FEATURES = 36


class BrisqueModel(NamedTuple):
    """A support vector regressor with a Gaussian kernel, and the range of each of its features."""

    vectors: Tensor
    coefficients: Tensor
    ranges: Tensor
    gamma: float
    rho: float


def load_brisque_model(folder: Path | None = None) -> BrisqueModel:
    """Read LIBSVM's text formats, in which a feature that is left out is zero."""
    header, body = verified_path(BRISQUE_MODEL, folder).read_text("ascii").split("\nSV\n")
    settings = dict(line.split(maxsplit=1) for line in header.splitlines())
    vectors, coefficients = [], []
    for coefficient, *pairs in map(str.split, body.splitlines()):
        given = dict(pair.split(":") for pair in pairs)
        vectors.append([float(given.get(str(index + 1), 0)) for index in range(_FEATURES)])
        coefficients.append(float(coefficient))
    ranges = np.loadtxt(verified_path(BRISQUE_RANGES, folder), skiprows=2, usecols=(1, 2), unpack=True)
    tensors = (torch.tensor(values, dtype=torch.float64) for values in (vectors, coefficients, ranges))
    return BrisqueModel._make([*tensors, float(settings["gamma"]), float(settings["rho"])])


def brisque(images: Tensor, model: BrisqueModel) -> Tensor:
    """NaN for a flat or tiny image. Scores below zero are legitimate."""
    return per_image(partial(_measure, model=model), images)


def _measure(images: Tensor, model: BrisqueModel) -> Tensor:
    if min(images.shape[-2:]) < SMALLEST_SIDE:
        return undefined(images)
    luma = grey(images)
    features = torch.cat([_features(luma), _features(halve(luma))], dim=1)
    lowest, highest = model.ranges.to(images.device)
    scaled = 2 * (features - lowest) / (highest - lowest) - 1
    distances = (scaled[:, None] - model.vectors.to(images.device)).square_().sum(-1)
    scores = (-model.gamma * distances).exp() @ model.coefficients.to(images.device) - model.rho
    # The zero padding gives a flat image a border, which must not pass for content.
    return scores.where(luma.amax((1, 2)) > luma.amin((1, 2)), torch.nan)


def _features(luma: Tensor) -> Tensor:
    """N x 18."""
    normalised = normalise(luma, padding="constant")
    shape, mean, left, right, _ = fit_neighbour_products(normalised, _SHIFTS)
    neighbours = torch.stack([shape, mean, left.square(), right.square()], dim=-1).flatten(1)
    return torch.cat([torch.stack(fit_symmetric(normalised), dim=1), neighbours], dim=1)
