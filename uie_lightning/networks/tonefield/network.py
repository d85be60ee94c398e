"""ToneField: a small network reads a thumbnail and predicts a colour correction that is cheap to apply at any size.

The correction has four steps: a colour matrix with an offset, a tone curve for each channel, a second matrix, and a
smooth field of gains and offsets. No step reads a neighbouring pixel, so edges cannot ring. The network does not
predict these from nothing: it adjusts a contrast stretch and a histogram equalisation of the thumbnail, which lets
it learn from a few hundred pairs.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.contract import ImageNetwork
from uie_lightning.networks.tonefield.thumbnails import STATISTICS, THUMBNAIL, ends, shrink, statistics

FIELD = 16
_KNOTS = 17
_WAVES = 4
# Added to a channel's range in quadrature, so the stretch cannot blow up a channel that holds only noise.
_LEAST_RANGE = 0.1
# The correction fades out as the widest channel's range falls from the network's `useful_range` to this.
_BLANK_RANGE = 0.03
# Mix, stretch, equalisation, waves, second matrix, gate.
_CONTROLS = (9, 6, 4, 3 * _WAVES, 9, 1)
# Gain and offset of each channel, shared gain, local contrast.
_FIELD_CONTROLS = (3, 3, 1, 1)


class Correction(NamedTuple):
    """The parts of the coefficients, in the order in which they act."""

    stretch: Tensor
    """N×3×4: a matrix and an offset, whose result is clipped to [0, 1]."""
    curves: Tensor
    """N×3×knots: values at evenly spaced levels, joined by lines."""
    colour: Tensor
    """N×3×3."""
    field: Tensor
    """N×6×rows×columns: three gains and three offsets, enlarged bilinearly."""

    def pack(self) -> Tensor:
        return torch.cat([part.flatten(1) for part in self], dim=1)


class ToneField(ImageNetwork):
    thumbnail_size = THUMBNAIL
    useful_range = 0.15
    cell_features = 12
    identity: Tensor
    knots: Tensor
    waves: Tensor

    def __init__(
        self, *, width: int = 24, hidden: int = 96, dropout: float = 0.2, most_brightening: float | None = 2.0
    ) -> None:
        """Some references lift night scenes until their shadows break up; outside training, that factor is capped."""
        super().__init__()
        self.most_brightening = most_brightening
        self.encoder = nn.Sequential(
            nn.Conv2d(self.cell_features, width, 1),
            nn.SiLU(),
            _convolution(width, width, stride=2),
            _convolution(width, 2 * width, stride=2),
        )
        self.summary = nn.Sequential(
            nn.Linear(STATISTICS + 2 * width, hidden),
            nn.SiLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, hidden),
            nn.SiLU(),
        )
        self.embedding = nn.Conv2d(self.cell_features, width, 1)
        self.modulation = nn.Linear(hidden, 2 * width)
        self.reduction = _convolution(width, width, stride=2)
        self.context = _convolution(width, width)
        self.tone_head = nn.Linear(hidden, sum(_CONTROLS))
        self.field_head = nn.Conv2d(width, sum(_FIELD_CONTROLS), 1)
        self.field_level_head = nn.Linear(hidden, sum(_FIELD_CONTROLS))
        # Training starts from a plain contrast stretch.
        for weight in self.head_parameters():
            nn.init.normal_(weight, std=1e-3)

        knots, orders = torch.linspace(0, 1, _KNOTS), torch.arange(1, _WAVES + 1)[:, None]
        self.register_buffer("identity", torch.eye(3, 4), persistent=False)
        self.register_buffer("knots", knots, persistent=False)
        self.register_buffer("waves", torch.sin(math.pi * orders * knots) / orders, persistent=False)

    def head_parameters(self) -> list[nn.Parameter]:
        return [weight for name, weight in self.named_parameters() if "_head." in name]

    def enhance(self, images: Tensor) -> Tensor:
        return self.apply_field(images, self.predict(self.thumbnail(images)))

    @staticmethod
    def thumbnail(images: Tensor) -> Tensor:
        return shrink(images)

    def predict(self, thumbnail: Tensor) -> Tensor:
        """One row of coefficients for each thumbnail. A weighted mean of rows is a valid correction too."""
        low, high = ends(thumbnail.flatten(2))
        correction, gate, _ = self._propose(thumbnail, low, high)
        share = gate * self._content(low, high)
        if self.most_brightening is not None and not self.training:
            share = share.minimum(_share_within_brightening(self.most_brightening, thumbnail, correction))
        return self._blended(correction, share)

    @staticmethod
    def unpack(coefficients: Tensor) -> Correction:
        shapes = ((3, 4), (3, _KNOTS), (3, 3), (6, FIELD, FIELD))
        parts = coefficients.split([math.prod(shape) for shape in shapes], dim=1)
        return Correction(*(part.reshape(-1, *shape) for part, shape in zip(parts, shapes, strict=True)))

    def apply_field(self, images: Tensor, coefficients: Tensor) -> Tensor:
        stretch, curves, colour, field = self.unpack(coefficients)
        gain, offset = functional.interpolate(field, size=images.shape[-2:], mode="bilinear").chunk(2, dim=1)
        return _apply_tone(_apply_stretch(images, stretch), curves, colour) * gain + offset

    def _propose(self, thumbnail: Tensor, low: Tensor, high: Tensor) -> tuple[Correction, Tensor, Tensor]:
        """The full correction, the share of it to apply, and the network's summary of the picture."""
        floor, span = low[..., None], (high - low + 0.05)[..., None]
        cells = functional.avg_pool2d(thumbnail, THUMBNAIL // FIELD)
        texture = self._texture(thumbnail, cells, span)

        scene = self._pooled(self.encoder(_cell_features(cells, (cells - floor) / span, texture)))
        summary = self.summary(torch.cat([statistics(thumbnail, low, high), 2 * scene], dim=1))
        mix, placement, equalisation, waves, colour, gate = (self.tone_head(summary) / 4).split(_CONTROLS, dim=1)

        stretch = self._stretch(thumbnail, mix, placement)
        stretched = _apply_stretch(thumbnail[..., ::2, ::2], stretch)
        curves = self._curves(stretched.detach(), equalisation, waves)
        colour = self.identity[:, :3] + 0.3 * colour.reshape(-1, 3, 3)
        toned = functional.avg_pool2d(_apply_tone(stretched, curves, colour), 2)
        field = self._field(_cell_features(cells, toned, texture), toned, summary)
        # The gate lets the network leave a picture alone without having to undo the stretch.
        return Correction(stretch, curves, colour, field), torch.sigmoid(3 + 8 * gate), summary

    def _content(self, low: Tensor, high: Tensor) -> Tensor:
        return (((high - low).amax(1) - _BLANK_RANGE) / (self.useful_range - _BLANK_RANGE)).clamp(0, 1)

    def _blended(self, correction: Correction, share: Tensor) -> Tensor:
        unchanged = self._unchanged()
        return unchanged + share * (correction.pack() - unchanged)

    def _texture(self, thumbnail: Tensor, cells: Tensor, span: Tensor) -> Tensor:
        variance = functional.avg_pool2d(thumbnail.square(), THUMBNAIL // FIELD) - cells.square()
        return (variance.clamp_min(0) + 1e-5).sqrt() / span

    def _pooled(self, features: Tensor) -> Tensor:
        return features.mean((2, 3))

    def _stretch(self, thumbnail: Tensor, mix: Tensor, placement: Tensor) -> Tensor:
        """Mix the channels first, so that a lost red is rebuilt from green before its range is measured."""
        matrix = self.identity[:, :3] + mix.reshape(-1, 3, 3) / 2
        low, high = ends(matrix @ thumbnail.flatten(2))
        contrast, brightness = placement.reshape(-1, 3, 2).chunk(2, dim=2)
        gain = 0.9 * (1 + contrast / 2) / ((high - low).square() + _LEAST_RANGE**2).sqrt()
        return torch.cat([gain * matrix, 0.5 + brightness / 4 - gain * (high + low) / 2], dim=2)

    def _curves(self, stretched: Tensor, equalisation: Tensor, waves: Tensor) -> Tensor:
        inner = self.knots[1:-1]
        # A soft cumulative histogram, whose width bounds the slope that a large even area can ask for.
        below = (6 * (inner[:, None] - stretched.flatten(2)[:, :, None]) + 0.5).clamp(0, 1).mean(3)
        equalising = functional.pad(below - inner, (1, 1))
        matching = equalising - equalising.mean(1, keepdim=True)
        curves = self.knots + equalisation[:, :3, None] * equalising + (0.3 + equalisation[:, 3:, None]) * matching
        curves = curves + waves.reshape(-1, 3, _WAVES) @ self.waves / 4
        # A curve that fell anywhere would solarise the picture.
        rises = (curves[..., 1:] - curves[..., :-1]).clamp_min(0)
        return functional.pad(rises.cumsum(2), (1, 0))

    def _field(self, features: Tensor, toned: Tensor, summary: Tensor) -> Tensor:
        scale, shift = self.modulation(summary)[..., None, None].chunk(2, dim=1)
        features = self.reduction(functional.silu(self.embedding(features) * (1 + scale) + shift))
        controls = self.field_head(features + self.context(features)) + self.field_level_head(summary)[..., None, None]
        controls = functional.interpolate(controls / 5, size=(FIELD, FIELD), mode="bilinear")
        surroundings = functional.avg_pool2d(functional.pad(toned, (1, 1, 1, 1), mode="replicate"), 3, stride=1)
        return self._gains_and_offsets(controls.split(_FIELD_CONTROLS, dim=1), surroundings)

    def _gains_and_offsets(self, controls: list[Tensor], surroundings: Tensor) -> Tensor:
        tint, lift, shared, local = controls
        # The gain turns about mid-grey, and the local contrast about the colour of the surroundings.
        gain = tint / 2 + shared
        return torch.cat([1 + gain + 2 * local, 0.3 * lift - 0.45 * gain - 2 * local * surroundings], dim=1)

    def _unchanged(self) -> Tensor:
        gain = self.knots.new_ones(1, 3, FIELD, FIELD)
        field = torch.cat([gain, torch.zeros_like(gain)], dim=1)
        return Correction(self.identity[None], self.knots.expand(1, 3, -1), self.identity[None, :, :3], field).pack()


def _convolution(inputs: int, outputs: int, *, stride: int = 1) -> nn.Module:
    # Zero padding would tell the network where the border is, and put a vignette on even water.
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, padding_mode="replicate"), nn.SiLU())


def _cell_features(cells: Tensor, balanced: Tensor, texture: Tensor) -> Tensor:
    """Colour before and after balancing, texture and remaining cast, each scaled to about unit spread."""
    cast = balanced - balanced.mean(1, keepdim=True)
    return torch.cat([4 * (cells - 0.45), 4 * (balanced - 0.45), 15 * texture - 1, 8 * cast], dim=1)


def _share_within_brightening(factor: float, thumbnail: Tensor, correction: Correction) -> Tensor:
    """Brightness is that of the strongest channel, so restoring a weak one does not count."""
    stretch, curves, colour, field = correction
    cells = functional.avg_pool2d(thumbnail, THUMBNAIL // FIELD)
    toned = functional.avg_pool2d(_apply_tone(_apply_stretch(thumbnail[..., ::2, ::2], stretch), curves, colour), 2)
    gain, offset = field.chunk(2, dim=1)
    before, after = (colours.mean((2, 3)).amax(1, keepdim=True) for colours in (cells, toned * gain + offset))
    return (factor - 1) * before / (after - before).clamp_min(1e-3)


def _apply_stretch(images: Tensor, stretch: Tensor) -> Tensor:
    return (stretch[..., :3] @ images.flatten(2) + stretch[..., 3:]).clamp(0, 1).reshape(images.shape)


def _apply_tone(stretched: Tensor, curves: Tensor, colour: Tensor) -> Tensor:
    position = stretched.flatten(2) * (_KNOTS - 1)
    # Clamping after the conversion keeps a NaN from indexing outside the curve.
    knot = position.long().clamp(0, _KNOTS - 2)
    rises = curves[..., 1:] - curves[..., :-1]
    return (colour @ (curves.gather(2, knot) + rises.gather(2, knot) * (position - knot))).reshape(stretched.shape)
