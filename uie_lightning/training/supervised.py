"""Training a network against references."""

from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from uie_lightning.training.base import EnhancementModule, Objective


class SupervisedModule(EnhancementModule):
    def objective(self, inputs: Tensor, targets: Tensor, step: int) -> Objective:
        total, terms = self.losses(**self.outputs(inputs), target=targets, input=inputs)
        return total, {"loss": total, **terms}

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = self.make_optimizer([weight for weight in self.network.parameters() if weight.requires_grad])
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": self.scheduled(optimizer), "interval": "step"}}
