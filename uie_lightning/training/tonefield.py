"""Training ToneField on a thumbnail and a sample of each picture's pixels.

Given the thumbnail, a pixel's correction depends on few others or none, so a sample estimates the whole picture's loss.
"""

import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from uie_lightning.data.batches import Batch
from uie_lightning.networks.tonefield.detail import ToneFieldDetail
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.networks.tonefield.thumbnails import shrink
from uie_lightning.training.base import EnhancementModule, Objective

# References were made from whole pictures, and tighter crops cost validation PSNR.
_SMALLEST_CROP = 0.95
_SAMPLED_COLUMNS = 16
_UPSIDE_DOWN = 0.3
# The share of its gradient that a pixel keeps outside [0, 1], where the saved picture is clipped anyway.
_OVERSHOOT_GRADIENT = 0.1
_WINDOW_CELLS = 6


class _SampledModule(EnhancementModule):
    network: ToneField | ToneFieldDetail

    def _judged(self, output: Tensor, inputs: Tensor, targets: Tensor) -> Objective:
        total, terms = self.losses(output.clamp(0, 1).lerp(output, _OVERSHOOT_GRADIENT), targets, input=inputs)
        return total, {"loss": total, **terms}

    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        # Half precision cannot tell neighbouring levels apart, and saves nothing in so small a network.
        with torch.autocast(self.device.type, enabled=False):
            return super().training_step(batch, batch_index)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        heads = self.network.head_parameters()
        hidden = [weight for weight in self.network.parameters() if not any(weight is head for head in heads)]
        optimizer = self.make_optimizer([{"params": hidden}, {"params": heads, "orthogonalise": False}])
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": self.scheduled(optimizer), "interval": "step"}}


class ToneFieldModule(_SampledModule):
    network: ToneField

    def augmented(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Shrink each picture to its thumbnail with the sample beside it, before it is augmented."""
        window = (..., _crop(inputs.shape[2]), _crop(inputs.shape[3]))
        rows, columns = _sample_grid(inputs[window], self.network.thumbnail_size)
        inputs, targets = (
            torch.cat([self.network.thumbnail(images), images[..., rows[:, None], columns]], dim=-1)
            for images in (inputs[window], targets[window])
        )
        if torch.rand(()) < _UPSIDE_DOWN:
            inputs, targets = inputs.flip(-2), targets.flip(-2)
        return super().augmented(inputs, targets)

    def objective(self, inputs: Tensor, targets: Tensor, step: int) -> Objective:
        side = self.network.thumbnail_size
        output = self.network.apply_field(inputs[..., side:], self.network.predict(inputs[..., :side].contiguous()))
        return self._judged(output, inputs[..., side:], targets[..., side:])


class ToneFieldDetailModule(_SampledModule):
    """The colour steps are judged at the middle of every cell of the field, and all steps on one window."""

    network: ToneFieldDetail

    def objective(self, inputs: Tensor, targets: Tensor, step: int) -> Objective:
        plan = self.network.plan(shrink(inputs))
        cells = plan.maps.shape[2]
        if any(side % (2 * cells) for side in inputs.shape[2:]):
            return self._judged(self.network.refine(self.network.colour(inputs, plan), plan), inputs, targets)
        # Windows that would overhang are moved inside, so the borders are seen as often as the middle.
        top, left = torch.randint(1 - _WINDOW_CELLS, cells, (2,)).clamp(0, cells - _WINDOW_CELLS).tolist()

        def window(images: Tensor) -> Tensor:
            tall, wide = (side // cells for side in images.shape[2:])
            return images.narrow(2, tall * top, tall * _WINDOW_CELLS).narrow(3, wide * left, wide * _WINDOW_CELLS)

        near = plan._replace(maps=window(plan.maps), steering=window(plan.steering))
        part, middles = window(inputs), _middles(inputs, cells)
        _, fine = self._judged(self.network.refine(self.network.colour(part, near), near), part, window(targets))
        _, coarse = self._judged(self.network.colour(middles, plan), middles, _middles(targets, cells))
        values = {name: (fine[name] + coarse[name]) / 2 for name in fine}
        return values["loss"], values


def _middles(images: Tensor, cells: int) -> Tensor:
    """The mean of the four pixels at the middle of each cell."""
    tall, wide = (side // cells for side in images.shape[2:])
    rows = images[..., tall // 2 - 1 :: tall, :] + images[..., tall // 2 :: tall, :]
    return (rows[..., wide // 2 - 1 :: wide] + rows[..., wide // 2 :: wide]) / 4


def _crop(extent: int) -> slice:
    kept = int(torch.randint(round(_SMALLEST_CROP * extent), extent + 1, ()))
    start = int(torch.randint(extent - kept + 1, ()))
    return slice(start, start + kept)


def _sample_grid(images: Tensor, row_count: int) -> tuple[Tensor, Tensor]:
    """Evenly spread pairs of adjacent rows, and single columns, from a random start."""
    height, width = images.shape[-2:]
    rows, columns = (
        ((torch.arange(count) + torch.rand(())) * (side - 1) / count).long()
        for side, count in ((height, row_count // 2), (width, _SAMPLED_COLUMNS))
    )
    return torch.stack([rows, rows + 1], dim=1).flatten().clamp_max(height - 1), columns
