"""3×3 convolution with a quarter of the multiplications: Winograd's F(4×4, 3×3) (Lavin and Gray, 2016).

PyTorch's CPU convolutions multiply directly. Here each 6×6 tile and each kernel is evaluated at 36 points, where
convolving is one matrix product per point, and a 4×4 block of the output is interpolated from the products.
Evaluating and interpolating are sparse matrices, which do the padding and the cropping as well.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

_BLOCK, _TILE, _POINTS = 4, 6, 36
# Enough tiles to repay reading the kernels, and few enough to stay in the processor's cache.
_BAND_TILES = 256
_NOWHERE = -1

Lines = tuple[int, ...]
"""The row or column of a map that each row or column of a grid of tiles lies on."""


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """The Toom-Cook matrices for tiles, kernels and products. These points round less than 0, ±1 and ±2."""
    points = torch.tensor([0, 2 / 3, -2 / 3, 3 / 2, -3 / 2], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([torch.linalg.vander(points, N=terms), at_infinity])

    sides = evaluation(_TILE).inverse().T, evaluation(3), evaluation(_BLOCK)
    tiles, kernels, blocks = (torch.kron(side.contiguous(), side.contiguous()).float() for side in sides)
    return tiles, kernels, blocks


_TILES, _KERNELS, _BLOCKS = _transforms()


def convolve(features: Tensor, weight: Tensor, bias: Tensor | None, margins: Sequence[int], mode: str) -> Tensor:
    """`conv2d` for float32 3×3 kernels without stride, dilation or groups. The result is channels-last."""
    left, right, top, bottom = margins
    rows, columns = _lines(features.shape[2], top, bottom, mode), _lines(features.shape[3], left, right, mode)
    return _Convolution.apply(features.permute(0, 2, 3, 1).contiguous(), weight, bias, rows, columns).permute(
        0, 3, 1, 2
    )


class _Convolution(torch.autograd.Function):
    """On N×H×W×C maps. Transformed values are made again, not kept, for the gradient."""

    @staticmethod
    def forward(
        context: Any, features: Tensor, weight: Tensor, bias: Tensor | None, rows: Lines, columns: Lines
    ) -> Tensor:
        # A frozen backbone needs no gradient for its weights, and so no copy of its maps.
        context.save_for_backward(features if context.needs_input_grad[1] else None, weight)
        context.input_shape, context.bands = (
            features.shape,
            list(_bands(len(features), features.shape[2], rows, columns)),
        )
        kernels = _transform_kernels(weight).mT
        blocks = [band.blocks.to_pixels(band.tiles.to_points(features[band.area]) @ kernels) for band in context.bands]
        output = (torch.cat(blocks) if len(blocks) > 1 else blocks[0]).view(
            len(features), len(rows) - 2, len(columns) - 2, -1
        )
        # Autograd forbids later layers to write into a view that is made here.
        return (output if bias is None else output.add_(bias)).detach()

    @staticmethod
    @once_differentiable
    @torch.autocast("cpu", enabled=False)
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        features, weight = context.saved_tensors
        of_input, of_weight, of_bias = context.needs_input_grad[:3]
        gradient = gradient.contiguous()
        kernels = _transform_kernels(weight)
        to_input, to_kernels = gradient.new_zeros(context.input_shape), kernels.new_empty(kernels.shape)
        for number, band in enumerate(context.bands):
            to_products = band.blocks.to_points(gradient[band.output_area])
            if of_weight:
                to_kernels.baddbmm_(to_products.mT, band.tiles.to_points(features[band.area]), beta=min(number, 1))
            if of_input:
                to_area = to_input[band.area]
                to_area += band.tiles.to_pixels(to_products @ kernels).view_as(to_area)
        to_weight = (to_kernels.flatten(1).T @ _KERNELS).view(weight.shape) if of_weight else None
        return to_input if of_input else None, to_weight, gradient.sum((0, 1, 2)) if of_bias else None, None, None


class _SparseMatrix:
    """Multiplies rows of channels. `embedding_bag` does that several times faster than the sparse tensors do."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor, height: int) -> None:
        order, counts = rows.argsort(stable=True), rows.bincount(minlength=height)
        self._columns, self._values = columns[order].int(), values[order]
        self._starts = (counts.cumsum(0) - counts).int()

    def __call__(self, maps: Tensor) -> Tensor:
        rows = maps.detach().flatten(0, -2)
        return functional.embedding_bag(self._columns, rows, self._starts, mode="sum", per_sample_weights=self._values)


class _Grid:
    """From the pixels of a band to the points of its squares, and the transpose of that. Points are 36×squares×C."""

    def __init__(self, side: int, shape: tuple[int, int, int], rows: Lines, columns: Lines) -> None:
        self._side, self._shape, self._rows, self._columns = side, shape, rows, columns

    def to_points(self, pixels: Tensor) -> Tensor:
        return self._to_points(pixels).unflatten(0, (-1, _POINTS)).transpose(0, 1)

    def to_pixels(self, points: Tensor) -> Tensor:
        return self._to_pixels(points)

    @cached_property
    def _to_points(self) -> _SparseMatrix:
        # Square by square, so that each one's pixels are read while they are in the cache.
        square, point, pixel, values, squares = self._entries()
        return _SparseMatrix(square * _POINTS + point, pixel, values, squares * _POINTS)

    @cached_property
    def _to_pixels(self) -> _SparseMatrix:
        square, point, pixel, values, squares = self._entries()
        return _SparseMatrix(pixel, point * squares + square, values, torch.Size(self._shape).numel())

    def _entries(self) -> tuple[Tensor, Tensor, Tensor, Tensor, int]:
        side, transform = self._side, _TILES if self._side == _TILE else _BLOCKS
        numbers = torch.arange(torch.Size(self._shape).numel()).view(self._shape)
        # The last row and column are those that _NOWHERE indexes.
        numbers = functional.pad(numbers, (0, 1, 0, 1), value=_NOWHERE)[:, list(self._rows)][:, :, list(self._columns)]
        squares = numbers.unfold(1, side, _BLOCK).unfold(2, side, _BLOCK).reshape(-1, side * side)
        point, place = (transform.abs() > 1e-6).nonzero().T
        pixel = squares[:, place]
        square, entry = (pixel != _NOWHERE).nonzero().T
        return square, point[entry], pixel[square, entry], transform[point, place][entry], len(squares)


_grid = lru_cache(maxsize=128)(_Grid)


class _Band(NamedTuple):
    area: tuple[slice, slice]
    output_area: tuple[slice, slice]
    tiles: _Grid
    blocks: _Grid


def _bands(count: int, width: int, rows: Lines, columns: Lines) -> Iterator[_Band]:
    """Whole rows of one image, or whole images. `rows` and `columns` are those of the padded input."""
    output_height, output_width = len(rows) - 2, len(columns) - 2
    tiles_across, tiles_down = -(-output_width // _BLOCK), -(-output_height // _BLOCK)
    band_tiles = max(1, _BAND_TILES // tiles_across)
    band_height, band_images = _BLOCK * band_tiles, max(1, band_tiles // tiles_down)
    for first, top in product(range(0, count, band_images), range(0, output_height, band_height)):
        images, height = min(band_images, count - first), min(band_height, output_height - top)
        sources = rows[top : top + height + 2]
        read = [row for row in sources if row != _NOWHERE] or [0]
        lowest, extent = min(read), max(read) + 1 - min(read)
        sources = tuple(max(row - lowest, _NOWHERE) for row in sources)
        # A band of several images is all of their rows, so each area is one piece of memory.
        yield _Band(
            (slice(first, first + images), slice(lowest, lowest + extent)),
            (slice(first, first + images), slice(top, top + height)),
            _grid(_TILE, (images, extent, width), _filled(sources, 2), _filled(columns, 2)),
            _grid(_BLOCK, (images, height, output_width), _filled(range(height), 0), _filled(range(output_width), 0)),
        )


@lru_cache(maxsize=128)
def _lines(length: int, before: int, after: int, mode: str) -> Lines:
    lines = torch.arange(1, length + 1, dtype=torch.float64)[None]
    return tuple(
        (functional.pad(lines, (before, after), "constant" if mode == "zeros" else mode)[0] - 1).int().tolist()
    )


def _filled(lines: Sequence[int], overlap: int) -> Lines:
    """Extended to a whole number of squares."""
    return (*lines, *[_NOWHERE] * ((overlap - len(lines)) % _BLOCK))


def _transform_kernels(weight: Tensor) -> Tensor:
    return torch.bmm(_KERNELS.expand(len(weight), -1, -1), weight.flatten(2).mT).transpose(0, 1)
