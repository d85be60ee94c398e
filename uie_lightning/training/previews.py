"""A picture of how the validation images look, renewed at every validation."""

from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import WandbLogger

from uie_lightning.data.image_files import write_png
from uie_lightning.imaging.colour import quantise


class Previews(Callback):
    """One row for each image of the first batch: input, output, reference."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_validation_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int, dataloader_idx: int = 0
    ) -> None:
        if index or trainer.sanity_checking or not trainer.is_global_zero:
            return
        rows = torch.cat([quantise(images) for images in (batch["input"], outputs, batch["target"])], dim=-1)
        write_png(torch.cat(list(rows), dim=-2), self.path)
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                logger.log_image("val/preview", [str(self.path)], caption=["input, output, reference"])
