"""Training a network against references."""

from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from uie_lightning.data.dataset import Batch
from uie_lightning.training.base import EnhancementModule


class SupervisedModule(EnhancementModule):
    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        total, terms = self.loss(self(batch["input"]), batch["target"])
        self.log_losses(total, terms, batch)
        return total

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = self.make_optimizer([weight for weight in self.network.parameters() if weight.requires_grad])
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": self.scheduled(optimizer), "interval": "step"}}
