"""ToneField for people's own photos: the same four steps, predicted so that two kinds of harm cannot happen.

Black stays black, because no offset is positive: a step can take backscatter away, and cannot add any.
Exposure cannot change a colour, because the network reads the thumbnail at a standard exposure. The true one only
sets a gain and a bend of the curves, which all channels share.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.tonefield.network import FIELD, Correction, ToneField
from uie_lightning.networks.tonefield.thumbnails import THUMBNAIL, ends

_STANDARD_EXPOSURE = 0.65
_DARKEST_EXPOSURE = 0.02
# Added to a channel's range in quadrature, so the stretch cannot blow up a channel that holds only noise.
_LEAST_RANGE = 0.12


class ToneFieldDive(ToneField):
    useful_range = 0.1
    cell_features = 15

    def __init__(self, *, width: int = 32, hidden: int = 128, dropout: float = 0.1) -> None:
        super().__init__(width=width, hidden=hidden, dropout=dropout, most_brightening=None)
        self.exposure_head = nn.Linear(hidden, 2)
        for weight in self.exposure_head.parameters():
            nn.init.normal_(weight, std=1e-3)

    def predict(self, thumbnail: Tensor) -> Tensor:
        """Outside training, the mean of two opinions: on the picture, and on the picture turned upside down."""
        if self.training:
            return self._opinion(thumbnail)
        both = self._opinion(torch.cat([thumbnail, thumbnail.flip(2, 3)]))
        upright, turned = both.reshape(2, -1, both.shape[1])
        other = self.unpack(turned)
        mean = (upright + other._replace(field=other.field.flip(2, 3)).pack()) / 2
        return self._blended(self.unpack(mean), _structure(thumbnail))

    def _opinion(self, thumbnail: Tensor) -> Tensor:
        # The fourth power follows a small lit subject, and is little moved by a few clipped pixels.
        level = thumbnail.amax(1, keepdim=True).square().square().mean((2, 3)).sqrt().sqrt()
        exposure = (level.clamp_min(_DARKEST_EXPOSURE) / _STANDARD_EXPOSURE)[..., None]
        low, high = ends(thumbnail.flatten(2))
        standard = (thumbnail / exposure[..., None], low / exposure, high / exposure)
        (stretch, curves, colour, field), gate, summary = self._propose(*standard)
        stretch = torch.cat([stretch[..., :3] / exposure, stretch[..., 3:]], dim=2)

        # How much of the exposure to keep, in the highlights and in the midtones: all at night, little in daylight.
        stops = exposure.log()
        highlights, midtones = self.exposure_head(summary)[..., None].chunk(2, dim=1)
        gain = (torch.sigmoid(highlights - 3.5 - 3 * stops) * stops).exp()
        bend = (torch.sigmoid(midtones - 1) * stops).exp()
        curves = curves * bend / (1 + (bend - 1) * curves.clamp_max(1))
        correction = Correction(stretch, curves, colour, field * gain[..., None])
        return self._blended(correction, gate * self._content(low, high))

    def _texture(self, thumbnail: Tensor, cells: Tensor, span: Tensor) -> Tensor:
        """Steps down and across, which tell waves from reefs; the detail left in red; and each cell's highlight."""
        planes = torch.cat([thumbnail[:, 1:].mean(1, keepdim=True), thumbnail[:, :1]], dim=1)
        down = (planes[:, :, 1::2] - planes[:, :, ::2]).abs()
        across = (planes[:, :1, :, 1::2] - planes[:, :1, :, ::2]).abs()
        cell = THUMBNAIL // FIELD
        steps = [functional.avg_pool2d(down, (cell // 2, cell)), functional.avg_pool2d(across, (cell, cell // 2))]
        weights = planes[:, :1].clamp(0, 2).square().square().square() + 1e-6
        highlights = functional.avg_pool2d(thumbnail * weights, cell) / functional.avg_pool2d(weights, cell)
        return torch.cat([(torch.cat(steps, dim=1) + 0.003).log() / 15 + 0.33, highlights - cells + 0.05], dim=1)

    def _pooled(self, features: Tensor) -> Tensor:
        """Means, peaks, which notice a small white thing, and the top against the bottom, which notices sky."""
        means, peaks, layers = features.tensor_split([features.shape[1] // 2, features.shape[1] * 3 // 4], dim=1)
        top, bottom = layers.chunk(2, dim=2)
        return torch.cat([means.mean((2, 3)), peaks.amax((2, 3)) / 2, (top - bottom).mean((2, 3))], dim=1)

    def _stretch(self, thumbnail: Tensor, mix: Tensor, placement: Tensor) -> Tensor:
        matrix = self.identity[:, :3] + mix.reshape(-1, 3, 3) / 2
        low, high = ends(matrix @ thumbnail.flatten(2))
        contrast, shadows = placement.reshape(-1, 3, 2).chunk(2, dim=2)
        backscatter = _positive(low + (high - low) * (shadows / 4 - 0.05))
        gain = 0.95 * (contrast / 2).exp() / ((high - backscatter).square() + _LEAST_RANGE**2).sqrt()
        return gain * torch.cat([matrix, -backscatter], dim=2)

    def _gains_and_offsets(self, controls: list[Tensor], surroundings: Tensor) -> Tensor:
        tint, haze, shared, local = controls
        gain = (tint / 2 + shared).exp()
        # The veil that is taken away has the colour of the surroundings, and the gain makes up for it.
        veil = _positive(0.1 + haze + 2 * local)
        return torch.cat([gain * (1 + veil), -gain * veil * surroundings.clamp_min(0)], dim=1)


def _structure(thumbnail: Tensor) -> Tensor:
    """1 for any scene, and 0 for an even ramp of open water in any direction, which a stretch would band."""
    cells = functional.avg_pool2d(thumbnail, THUMBNAIL // FIELD)
    bends = [
        (lines[..., 2:] - 2 * lines[..., 1:-1] + lines[..., :-2]).flatten(1) for lines in (cells, cells.transpose(2, 3))
    ]
    return (255 * torch.cat(bends, dim=1).abs().amax(1, keepdim=True) - 0.5).clamp(0, 1)


def _positive(values: Tensor) -> Tensor:
    return (values + (values.square() + 0.02**2).sqrt()) / 2
