"""3×3 convolution with a quarter of the multiplications: Winograd's F(4×4, 3×3) (Lavin and Gray, 2016).

PyTorch's CPU convolutions multiply directly. Here each 6×6 tile and each kernel is evaluated at 36 points, where
convolving is one matrix product per point, and a 4×4 block of the output is interpolated from the products.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

_BLOCK, _TILE = 4, 6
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
        for tiles, blocks in _bands(features, output):
            blocks.copy_(_mix(_PRODUCTS, _transform(_TILES, tiles) @ kernels).view(blocks.shape))
        return output if bias is None else output.add_(bias)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        features, weight = context.saved_tensors
        of_input, of_weight, of_bias = context.needs_input_grad
        gradient = gradient.contiguous()
        kernels = _transform_kernels(weight)
        to_input = gradient.new_zeros(context.input_shape)
        to_kernels = torch.empty_like(kernels)
        seen = _bands(to_input if features is None else features, gradient)
        for band, ((tiles, blocks), (to_tiles, _)) in enumerate(zip(seen, _bands(to_input, gradient), strict=True)):
            to_products = _transform(_PRODUCTS.T, blocks)
            if of_weight:
                to_kernels.baddbmm_(to_products.mT, _transform(_TILES, tiles), beta=min(band, 1))
            if of_input:
                _add_overlapping(to_tiles, _mix(_TILES.T, to_products @ kernels).view(to_tiles.shape))
        to_weight = _mix(_KERNELS.T, to_kernels).movedim(0, 2).reshape(weight.shape) if of_weight else None
        return to_input if of_input else None, to_weight, gradient.sum((0, 1, 2)) if of_bias else None


def _bands(features: Tensor, output: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Views of matching tiles and blocks, each side × side × images × rows × columns × channels."""
    tiles, blocks = (
        maps.unfold(1, side, _BLOCK).unfold(2, side, _BLOCK).permute(4, 5, 0, 1, 2, 3)
        for maps, side in ((features, _TILE), (output, _BLOCK))
    )
    count, rows, columns = tiles.shape[2:5]
    band_rows = max(1, _BAND_TILES // columns)
    images = max(1, band_rows // rows)
    places = [
        (..., slice(first, first + images), slice(top, top + band_rows), slice(None), slice(None))
        for first in range(0, count, images)
        for top in range(0, rows, band_rows)
    ]
    return [(tiles[place], blocks[place]) for place in places]


def _transform_kernels(weight: Tensor) -> Tensor:
    return _transform(_KERNELS, weight.permute(2, 3, 0, 1))


def _transform(matrix: Tensor, squares: Tensor) -> Tensor:
    """Points × squares × channels."""
    return _mix(matrix, squares.reshape(matrix.shape[1], -1, squares.shape[-1]))


def _mix(matrix: Tensor, values: Tensor) -> Tensor:
    return (matrix @ values.flatten(1)).view(-1, *values.shape[1:])


def _add_overlapping(tiles: Tensor, values: Tensor) -> None:
    """Neighbouring tiles share two rows and columns, so they are added in four parts that do not overlap."""
    for rows in (slice(_BLOCK), slice(_BLOCK, None)):
        for columns in (slice(_BLOCK), slice(_BLOCK, None)):
            tiles[rows, columns].add_(values[rows, columns])
