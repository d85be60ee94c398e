"""3×3 convolution with a quarter of the multiplications: Winograd's F(4×4, 3×3) (Lavin and Gray, 2016).

PyTorch's CPU convolutions multiply directly. Here each 6×6 tile and each kernel is evaluated at 36 points, where
convolving is one matrix product per point, and a 4×4 block of the output is interpolated from the products.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

_BLOCK, _TILE, _POINTS = 4, 6, 36
# Enough tiles to repay reading the kernels, and few enough to stay in the processor's cache.
_BAND_TILES = 256


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """The Toom-Cook matrices for tiles, kernels and products. These points round less than 0, ±1 and ±2."""
    points = torch.tensor([0, 2 / 3, -2 / 3, 3 / 2, -3 / 2], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([torch.linalg.vander(points, N=terms), at_infinity])

    sides = evaluation(_TILE).inverse().T, evaluation(3), evaluation(_BLOCK).T
    tiles, kernels, products = (torch.kron(side.contiguous(), side.contiguous()).float() for side in sides)
    return tiles, kernels, products


_TILES, _KERNELS, _PRODUCTS = _transforms()


def convolve(features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`conv2d` for float32 3×3 kernels without padding, stride, dilation or groups. The result is channels-last."""
    height, width = (side - 2 for side in features.shape[2:])
    margins = (0, -width % _BLOCK, 0, -height % _BLOCK)
    padded = functional.pad(features, margins) if any(margins) else features
    output = _Convolution.apply(padded.permute(0, 2, 3, 1).contiguous(), weight, bias).permute(0, 3, 1, 2)
    return output[..., :height, :width] if any(margins) else output


class _Convolution(torch.autograd.Function):
    """On N×H×W×C maps that tiles cover exactly. Transformed values are made again, not kept, for the gradient."""

    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        # A frozen backbone needs no gradient for its weights, and so no copy of its maps.
        context.save_for_backward(features if context.needs_input_grad[1] else None, weight)
        context.input_shape = count, height, width, _ = features.shape
        kernels = _transform_kernels(weight).mT
        output = features.new_empty(count, height - 2, width - 2, len(weight))
        for band in _bands(output.shape):
            blocks = output[band.blocks]
            blocks.copy_(
                band.maps.interpolate(_by_point(band.maps.evaluate(features[band.tiles])) @ kernels).view_as(blocks)
            )
        return output if bias is None else output.add_(bias)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        features, weight = context.saved_tensors
        of_input, of_weight, of_bias = context.needs_input_grad
        gradient = gradient.contiguous()
        kernels = _transform_kernels(weight)
        to_input, to_kernels = gradient.new_zeros(context.input_shape), kernels.new_empty(kernels.shape)
        for number, band in enumerate(_bands(gradient.shape)):
            to_products = _by_point(band.maps.interpolate_back(gradient[band.blocks]))
            if of_weight:
                values = _by_point(band.maps.evaluate(features[band.tiles]))
                to_kernels.baddbmm_(to_products.mT, values, beta=min(number, 1))
            if of_input:
                to_tiles = to_input[band.tiles]
                to_tiles += band.maps.evaluate_back(to_products @ kernels).view_as(to_tiles)
        to_weight = (_KERNELS.T @ to_kernels.flatten(1)).T.reshape(weight.shape) if of_weight else None
        return to_input if of_input else None, to_weight, gradient.sum((0, 1, 2)) if of_bias else None


class _SparseMatrix:
    """Multiplies rows of channels. `embedding_bag` does that several times faster than the sparse tensors do."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor) -> None:
        order, counts = rows.argsort(stable=True), rows.bincount()
        self._columns, self._values = columns[order].int(), values[order]
        self._starts = (counts.cumsum(0) - counts).int()

    def __call__(self, maps: Tensor) -> Tensor:
        rows = maps.detach().flatten(0, -2)
        return functional.embedding_bag(self._columns, rows, self._starts, mode="sum", per_sample_weights=self._values)


class _Maps(NamedTuple):
    """Between a band's pixels and its points; `_back` is the transpose. Points go out by tile and come in by point."""

    evaluate: _SparseMatrix
    evaluate_back: _SparseMatrix
    interpolate_back: _SparseMatrix
    interpolate: _SparseMatrix


class _Band(NamedTuple):
    tiles: tuple[slice, slice]
    blocks: tuple[slice, slice]
    maps: _Maps


def _bands(output_shape: torch.Size) -> Iterator[_Band]:
    """Whole rows of one image, or whole images."""
    count, rows, columns = output_shape[0], output_shape[1] // _BLOCK, output_shape[2] // _BLOCK
    band_rows = max(1, _BAND_TILES // columns)
    band_images = max(1, band_rows // rows)
    for first, top in product(range(0, count, band_images), range(0, rows, band_rows)):
        last, bottom = min(first + band_images, count), min(top + band_rows, rows)
        tiles, blocks = ((slice(first, last), slice(_BLOCK * top, _BLOCK * bottom + margin)) for margin in (2, 0))
        yield _Band(tiles, blocks, _maps(last - first, bottom - top, columns))


@lru_cache(maxsize=32)
def _maps(images: int, rows: int, columns: int) -> _Maps:
    matrices = []
    for transform, side in ((_TILES, _TILE), (_PRODUCTS.T, _BLOCK)):
        shape = images, _BLOCK * (rows - 1) + side, _BLOCK * (columns - 1) + side
        squares = torch.arange(math.prod(shape)).view(shape).unfold(1, side, _BLOCK).unfold(2, side, _BLOCK)
        point, pixel = (transform.abs() > 1e-6).nonzero().T
        pixels = squares.reshape(-1, side * side)[:, pixel]
        tile, values = torch.arange(len(pixels))[:, None], transform[point, pixel].repeat(len(pixels))
        matrices += [
            _SparseMatrix((tile * _POINTS + point).flatten(), pixels.flatten(), values),
            _SparseMatrix(pixels.flatten(), (point * len(tile) + tile).flatten(), values),
        ]
    return _Maps(*matrices)


def _by_point(values: Tensor) -> Tensor:
    return values.unflatten(0, (-1, _POINTS)).transpose(0, 1)


def _transform_kernels(weight: Tensor) -> Tensor:
    return torch.bmm(_KERNELS.expand(len(weight), -1, -1), weight.flatten(2).mT).transpose(0, 1)
