"""Training ToneField on a thumbnail and a sample of each picture's pixels.

The correction of a pixel does not depend on its neighbours, so a sample estimates the loss of the whole picture.
"""

import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from uie_lightning.data.batches import Batch
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.training.base import EnhancementModule, Objective

# References were made from whole pictures, and tighter crops cost validation PSNR.
_SMALLEST_CROP = 0.95
_SAMPLED_COLUMNS = 16
_UPSIDE_DOWN = 0.3
# The share of its gradient that a pixel keeps outside [0, 1], where the saved picture is clipped anyway.
_OVERSHOOT_GRADIENT = 0.1


class ToneFieldModule(EnhancementModule):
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
        total, terms = self.loss(output.clamp(0, 1).lerp(output, _OVERSHOOT_GRADIENT), targets[..., side:])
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
